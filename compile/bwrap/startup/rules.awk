# The protections: a trie with an edge for each name of a path, run as an automaton.
# Node 1 is the root, and node 2 holds the patterns that apply under each of the user's grants.
function edge(node, name, isPattern) {
  if (isPattern && name == "**") {
    if (node in loops) return node
    if (!(node in deep)) loops[deep[node] = ++nodes]
    return deep[node]
  }
  if (isPattern && index(name, "*")) {
    if (!((node, name) in wild)) { wild[node, name] = ++nodes; wildName[node, ++wilds[node]] = name }
    return wild[node, name]
  }
  if (!((node, name) in literal)) literal[node, name] = ++nodes
  return literal[node, name]
}
function nodeAt(path,   list, count, i, node) {
  count = names(path, list); node = 1
  for (i = 1; i <= count; i++) node = edge(node, compose(list[i]))
  return node
}
# A rule without an anchor floats. pending lists the rules that go on from a node, and restAt what is left of each.
function addRule(effect, group, anchor, pattern, file,   list, count, i, node, rest) {
  if ((effect, group, anchor, pattern) in known) return
  known[effect, group, anchor, pattern]
  effects[++rules] = effect; groups[rules] = group; anchors[rules] = anchor; patterns[rules] = pattern; files[rules] = file
  node = anchor == "" ? 2 : 1; count = names(rest = anchor, list)
  for (i = 1; i <= count; i++) {
    rest = substr(rest, 2); pend(node, rest, pattern); rest = substr(rest, length(list[i]) + 1)
    node = edge(node, compose(list[i]))
  }
  count = names(rest = pattern, list)
  for (i = 1; i <= count; i++) {
    pend(node, "", node in loops && list[i] != "**" ? "**/" rest : rest); rest = substr(rest, length(list[i]) + 2)
    node = edge(node, compose(list[i]), 1)
  }
  ends[node] = ends[node] " " rules; stale = 1
}
function pend(node, plain, pattern) {
  if ((node, rules) in restAt) return
  pending[node] = pending[node] " " rules; plainAt[node, rules] = plain; restAt[node, rules] = pattern
}
function matches(pattern, name,   parts, count, i, at) {
  at = index(pattern, "*")
  if (substr(name, 1, at - 1) != substr(pattern, 1, at - 1)) return 0
  count = split(pattern, parts, "[*]"); name = substr(name, at)
  for (i = 2; i < count; i++) if (parts[i] != "") {
    if (!(at = index(name, parts[i]))) return 0
    name = substr(name, at + length(parts[i]))
  }
  at = length(name) - length(parts[count])
  return at >= 0 && substr(name, at + 1) == parts[count] ""
}
function enter(path, node) {
  if (has(state[path], node)) return
  state[path] = state[path] " " node
  if (node in ends && !index(matched[path] " ", ends[node] " ")) matched[path] = matched[path] ends[node]
  if (node in deep) enter(path, deep[node])
  if (node in floats) enter(path, 2)
}
function follow(path, node, name,   i) {
  if ((node, name) in literal) {
    enter(path, literal[node, name])
    if (literal[node, name] in floatsHere) follow(path, 2, name)
  }
  for (i = 1; i <= wilds[node]; i++) if (matches(wildName[node, i], name)) enter(path, wild[node, wildName[node, i]])
}
# reach sets state[path] to the nodes that a path leads to, and matched[path] to the rules that match at or above it.
function reach(path,   dir, name, list, count, i) {
  if (stale) { split("", state); stale = 0 }
  if (path in state) return
  if (path == "/") { state[path] = matched[path] = ""; enter(path, 1); return }
  reach(dir = parent(path)); name = compose(base(path)); count = split(state[dir], list, " ")
  state[path] = ""; matched[path] = matched[dir]
  for (i = 1; i <= count; i++) if (list[i] in loops) state[path] = state[path] " " list[i]
  for (i = 1; i <= count; i++) follow(path, list[i], name)
}
function excepted(path, group,   list, i) {
  for (i = split(matched[path], list, " "); i; i--) if (effects[list[i]] == "deny_except" && groups[list[i]] == group) return 1
  return 0
}
function applies(path, effect, onlyLiteral,   list, i, r) {
  reach(path)
  for (i = split(matched[path], list, " "); i; i--) {
    r = list[i]
    if (effects[r] == effect && !(onlyLiteral && patterns[r] != "") && !excepted(path, groups[r])) return 1
  }
  return 0
}
# ahead lists the rules that could still match under a path, each with its node.
function ahead(path, rule, node,   here, list, i, j, n) {
  reach(path)
  for (i = split(state[path], here, " "); i; i--)
    for (j = split(pending[here[i]], list, " "); j; j--) { rule[++n] = list[j]; node[n] = here[i] }
  return n + 0
}

# protect adds a rule for where a path leads now.
function protect(effect, group, path, pattern,   cut, anchor, count, link, rest, i, grant, covered, list, inside) {
  while (pattern != "" && !index(substr(pattern, 1, (cut = index(pattern "/", "/")) - 1), "*")) {
    path = path "/" substr(pattern, 1, cut - 1); pattern = substr(pattern, cut + 1)
  }
  anchor = locate(path, effect != "deny_except" ? "" : pattern == "" ? "except" : "except under")
  addRule(effect, group, anchor, pattern, found)
  if (effect == "deny_except") return
  # The command could open a directory that it has closed.
  if (blocked != "" && inWritable(child(blocked, "any"))) addRule("deny", 0, blocked, "", "dir")
  for (count = 0; count < crossings; count++) { link[count + 1] = crossed[count + 1]; rest[count + 1] = crossedRest[count + 1] }
  # Under a mount, a link may lead elsewhere than on the host.
  if (count && renames) for (i = namesOf(link[1], list); i; i--) {
    if ((inside = sourceOf(locate(list[i] "/" rest[1], "inside"))) == "") continue
    anchor = locate(inside); addRule(effect, group, anchor, pattern, found)
  }
  # A link that the command can replace could become the protected name itself.
  for (i = 1; i <= count; i++) {
    grant = above(link[i]); covered = grant != "" && (renamed(grant) || grants[grant] == "tmpfs" && is(grant, "own"))
    if (!covered && !inWritable(link[i]) || index("/" rest[i] "/", "/../")) continue
    covered = covered && !namesOf(link[i], list) && (renamed(grant) || !(link[i] in links))
    addRule(effect, group, rest[i] == "" ? link[i] : link[i] "/" rest[i], pattern, covered ? "missing" : "link")
  }
}
# carry queues what is left of a rule to apply from another path, and addCarried adds those rules.
function carry(r, path, pattern) { carriedRule[++carried] = r; carriedPath[carried] = path; carriedPattern[carried] = pattern; want(path) }
function addCarried(   i) {
  for (i = 1; i <= carried; i++) protect(effects[carriedRule[i]], groups[carriedRule[i]], carriedPath[i], carriedPattern[i])
  carried = 0
}
# What is said of the name of a mount holds for its source.
function carryOverMount(path,   rule, node, i, list) {
  for (i = ahead(path, rule, node); i; i--)
    if (groups[rule[i]] != "policy") carry(rule[i], sources[path] "/" plainAt[node[i], rule[i]], restAt[node[i], rule[i]])
  for (i = split(matched[path], list, " "); i; i--) if (groups[list[i]] != "policy") carry(list[i], sources[path], "")
}
# The target of a link gets the protection of its name. A "**" that merely passes by does not cross it.
function carryOverLink(path,   rule, node, i, r, list) {
  for (i = ahead(path, rule, node); i; i--) {
    r = rule[i]
    if (node[i] in loops || effects[r] == "deny_except" || excepted(path, groups[r])) continue
    if (index(patterns[r], "*/**/") != 1 || "*/" restAt[node[i], r] != patterns[r]) carry(r, path "/" plainAt[node[i], r], restAt[node[i], r])
  }
  for (i = split(substr(matched[path], length(matched[parent(path)]) + 1), list, " "); i; i--)
    if (effects[list[i]] != "deny_except" && !excepted(path, groups[list[i]])) carry(list[i], path, "")
}
# No mount keeps a name from being made. The build found no such name, but the host may have changed since.
function refuseCreatable(   r, i, list) {
  for (r = 1; r <= rules; r++) {
    if (anchors[r] == "" || effects[r] == "deny_except" || groups[r] == "policy") continue
    if (files[r] != "missing" && files[r] != "link" && (patterns[r] == "" || files[r] != "dir")) continue
    reach(anchors[r])
    if (files[r] != "link" && excepted(anchors[r], groups[r])) continue
    for (i = namesOf(files[r] == "dir" ? anchors[r] : parent(anchors[r]), list); i; i--) {
      look(list[i])
      if (access == 2) fail("the command could create " anchors[r] (patterns[r] == "" ? ", which is missing or a link" : "/" patterns[r]) \
        "; restore it, or accept the gap bwrap:denied-path-creation and build again")
    }
  }
}
