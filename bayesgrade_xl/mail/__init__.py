"""Messages, transports, and the record of what was sent."""
