pass_env = ["API_*"]

endpoint "api.example.org:443" {
  allow = ["GET /repos/**", "POST /graphql"]
  deny  = ["* /repos/*/*/keys/**"]

  credential "API_TOKEN" {}
}

endpoint "localhost:8080" {
  tls   = false
  allow = []
}

expect "read, but do not write" {
  can_request    = ["GET https://api.example.org/repos/a"]
  cannot_request = ["DELETE https://api.example.org/repos/a"]
}
