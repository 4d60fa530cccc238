read_only   = ["/usr/share"]
read_write  = ["/tmp/workspace"]
tmpfs       = ["/tmp"]
working_dir = "/tmp/workspace"
env         = { MYAPP_ENV = "production" }
