"""The browser studio: a local server around the real engine, and its page in `web/`."""
