"""The engine: `Simulation`, which joins the compiler and the runtime to time and live input."""
