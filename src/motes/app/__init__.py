"""Render jobs, the command line, the window, the studio and the cluster."""
