# The search. find lists the trees, grep drops the paths that no pattern could match, and the rules judge the rest.
function escape(text, special,   i, c, out) {
  for (i = 1; i <= length(text); i++) { c = substr(text, i, 1); out = out (index(special, c) ? "\\" : "") c }
  return out ""
}
# sieve returns expressions for each path that a rule matches or, if it is a link, passes through.
function sieve(   r, list, count, i, text, seen, out) {
  for (r = 1; r <= rules; r++) if (count = names(patterns[r], list)) {
    text = anchors[r] == "" ? "" : anchors[r] == "/" ? "^" : "^" escape(anchors[r], "\\.[(*+?{|^$")
    for (i = 1; i <= count; i++) {
      if (list[i] == "**") { text = ""; continue }
      text = text "/" replace(escape(list[i], "\\.[(+?{|^$"), "*", "[^/]*")
      if (index(text, "\n") || text in seen) continue
      seen[text]; out = out "\n" (index(text, "/[^/]*") == 1 ? substr(text, 7) : text) "$"
    }
  }
  return (accents ? "[^ -~]" : "^$") out
}
# levels returns how far under a directory a wildcard could change access.
function levels(dir,   rule, node, i, r, most, rest, list) {
  for (i = ahead(dir, rule, node); i; i--) {
    r = rule[i]; rest = restAt[node[i], r]
    if (rest == "" || plainAt[node[i], r] != "" || excepted(dir, groups[r]) || effects[r] == "deny_except" && !applies(dir, "deny") && !applies(dir, "deny_write")) continue
    if (has(" " replace(rest, "/", " "), "**")) return unlimited
    if (names(rest, list) > most) most = names(rest, list)
  }
  return most + 0
}
# pruning returns the tests that keep find out of what has a search of its own, cannot be seen, or lies too deep.
function pruning(dir, limit,   stop, i, tests, tooDeep) {
  for (stop in stops) if (stop != dir && within(stop, dir) && (stops[stop] != "static" || !levels(stop)))
    tests = tests " -path " quote(escape(stop, "\\[*?")) " -prune -o"
  if (limit == unlimited) return tests
  for (i = depth(dir) + limit; i; i--) tooDeep = tooDeep "/?*"
  return tests " -path " quote(tooDeep) " -prune -o"
}
# A record starts with "//", which no path contains, so a name may have newlines. Those names, sockets and pipes go around grep.
function collect(finds, closedFinds,   command, line, count, record, done, i, path) {
  command = "exec 3>&1; named=$({ " finds " } 2>/dev/null | grep -E -e " quote(sieve()) "); [ $? -le 1 ] || exit;" \
    " set -f; IFS=\047\n\047; printf \"//path%s\\n\" $named; echo //done"
  if (closedFinds != "") command = "{ " closedFinds " } 2>/dev/null; echo //done"
  while ((command | getline line) > 0) if (substr(line, 1, 2) == "//") record[++count] = line; else record[count] = record[count] "\n" line
  close(command)
  if (record[count] != "//done") fail("cannot search for the files to protect")
  incomplete = unlistable = 0
  for (i = 1; i < count; i++) {
    if ((path = substr(record[i], 7)) == "") { if (record[i] == "//fail") incomplete = 1 }
    else if (record[i] ~ "^//shut") { shut[path]; unlistable = 1; want(path) }
    else { candidates[path]; want(path) }
  }
}
function search(first,   path, r, roots, limit, finds, closedFinds, command, pruned, list, tries, rule, node, i, hidden) {
  for (path in grants) if (sources[path] != "" && kind(sources[path]) == "dir") roots[sources[path]] = roots[sources[path]] || first == 1 && !is(path, "unsearched")
  for (r = first; r <= rules; r++) if (patterns[r] != "" && files[r] == "dir" && namesOf(anchors[r], list)) {
    path = nearest(anchors[r], stops)
    if (!(path in roots && roots[path])) roots[anchors[r]] += 0
  }
  for (path in roots) {
    if (first > 1 && !touched(path, first) || !(limit = roots[path] ? unlimited : levels(path))) continue
    # The find of BusyBox loses the last files of "-exec {} +" in an expression with parentheses.
    command = "find " quote(path); pruned = " ! -type d -o" pruning(path, limit)
    finds = finds command " \\(" pruned " -type d \\) \\( \\( -type s -o -type p -o -path \047*\n*\047 \\)" \
      " -exec sh -c \047printf \"//path%s\\n\" \"$1\" >&3\047 sh {} \\; -o -print \\) || echo //fail >&3;"
    closedFinds = closedFinds command pruned " -exec sh -c \047for d; do" \
      " [ -r \"$d\" ] && [ -x \"$d\" ] && [ ${#d} -lt 3800 ] || printf \"//shut%s\\n\" \"$d\"; done\047 sh {} +;"
  }
  # find also fails if a file goes while it looks.
  for (tries = 0; finds != ""; tries++) {
    if (tries == 3) fail("find cannot search the granted directories")
    collect(finds); if (!incomplete) break
    collect("", closedFinds); if (unlistable) break
  }
  for (path in candidates) if (kind(path) == "link") carryOverLink(path)
  for (path in shut) if (!(path in closed) || inWritable(child(path, "any")))
    for (i = ahead(path, rule, node); i; i--)
      if (effects[rule[i]] != "deny_except" && !excepted(path, groups[rule[i]]) && (restAt[node[i], rule[i]] != "" || path in closed)) hidden[path]
  for (path in hidden) addRule("deny", 0, path, "", "dir")
  addCarried()
}
# touched reports whether one of the newer patterns applies in a directory.
function touched(dir, first,   r) {
  for (r = first; r <= rules; r++) if (patterns[r] != "" && within(dir, anchors[r])) return 1
  return 0
}
