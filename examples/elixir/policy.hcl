# cordonc eval policy.hcl price.exs --call Price.total --args '[[{"cents": 250, "count": 4}]]'
#
# Builds for: none. Only cordonc eval enforces a code block.
code "elixir" {
  sets    = ["pure"]
  helpers = ["./shop.ex"]
}

limits {
  wall_time = "2s"
}
