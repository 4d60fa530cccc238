deny = ["tenants/a/keys"]

mount "/data" {
  from     = "./tenants/a"
  writable = true
}
