# Makes this directory /project on the reference host.
