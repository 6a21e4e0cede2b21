"""The compiler: turns an effect into a `Plan`."""
