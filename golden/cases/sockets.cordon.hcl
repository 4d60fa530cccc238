sockets = ["/var/run/postgresql/.s.PGSQL.5432"]

platform "linux" {
  devices = ["/dev/kvm"]
}
