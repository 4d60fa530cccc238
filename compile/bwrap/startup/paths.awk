# Paths, and what the host has at them.
function fail(message) { print script ": " message | "cat >&2"; close("cat >&2"); exit 125 }
function replace(text, old, new,   at, out) {
  for (out = ""; at = index(text, old); text = substr(text, at + length(old))) out = out substr(text, 1, at - 1) new
  return out text
}
function quote(text) { return "\047" replace(text, "\047", "\047\\\047\047") "\047" }
function child(dir, name) { return (dir == "/" ? "" : dir) "/" name }
function parent(path) { sub("/[^/]*$", "", path); return path == "" ? "/" : path }
function base(path,   dir) { dir = parent(path); return substr(path, length(dir) + (dir == "/" ? 1 : 2)) }
function within(path, dir) { return dir == "/" || path == dir || index(path, dir "/") == 1 }
function rebase(path, from, to) { return path == from ? to : child(to, substr(path, length(from) + (from == "/" ? 1 : 2))) }
function depth(path) { return path == "/" ? 0 : gsub("/", "/", path) }
function has(list, item) { return index(list " ", " " item " ") > 0 }
# Some awks also split at a newline if the separator is one character.
function names(path, list,   all, count, i, n) {
  count = split(path, all, "[/]")
  for (i = 1; i <= count; i++) if (all[i] != "" && all[i] != ".") list[++n] = all[i] ""
  return n + 0
}
# nearest returns the deepest key of set at or above path, or "".
function nearest(path, set) {
  for (; !(path in set); path = parent(path)) if (path == "/") return ""
  return path
}
# byDepth lists the keys of set, parents first.
function byDepth(set, list,   path, d, deepest, count, at, i, n) {
  for (path in set) { d = depth(path); at[d, ++count[d]] = path; if (d > deepest) deepest = d }
  for (d = 0; d <= deepest; d++) for (i = 1; i <= count[d]; i++) list[++n] = at[d, i]
  return n + 0
}
# Policies have their accents composed, and a disk may not.
function compose(name,   i) { for (i = 1; i <= accents; i++) name = replace(name, decomposed[i], composed[i]); return name }
function decompose(name,   i) { for (i = 1; i <= accents; i++) name = replace(name, composed[i], decomposed[i]); return name }

# Awk cannot inspect a file, so want queues paths and inspect has one shell answer for all.
function want(path,   list, count, i, at) {
  count = names(path, list); at = "/"
  for (i = 1; i <= count; i++) {
    at = list[i] == ".." ? parent(at) : child(at, list[i])
    if (at in kinds || at in queued) continue
    if (length(at) > 4000) fail("a path is too long to protect: " at)
    queued[at]; queue[++queueEnd] = at
  }
}
function inspect(   command, first, path, line, size, target) {
  while (queueStart < queueEnd) {
    command = "for p in"
    for (first = queueStart; queueStart < queueEnd && length(command) < 60000;) command = command " " quote(queue[++queueStart])
    command = command "; do if [ -L \"$p\" ]; then t=$(readlink -n \"$p\" && echo .) || exit; printf \"link\\n%s\\n%s\\n\" ${#t} \"$t\";" \
      " elif [ ! -e \"$p\" ]; then echo missing; elif [ -d \"$p\" ]; then [ -x \"$p\" ] && echo dir || echo closed;" \
      " elif [ -S \"$p\" ]; then echo socket; elif [ -p \"$p\" ]; then echo pipe; else echo file; fi; done"
    while (first < queueStart) {
      path = queue[++first]
      if ((command | getline line) <= 0) fail("cannot inspect " path)
      if (line == "closed") { closed[path]; line = "dir" }
      kinds[path] = line
      if (line != "link") continue
      command | getline size; command | getline target
      while (length(target) < size + 0 && (command | getline line) > 0) target = target "\n" line
      targets[path] = target = substr(target, 1, length(target) - 1)
      # The sandbox has these of its own, and they lead elsewhere there.
      if (within(path, "/proc") || path ~ "^/dev/(fd|stdin|stdout|stderr|ptmx)$") kinds[path] = "file"
      else if (++linksAhead < 64) want(target ~ "^/" ? target : parent(path) "/" target)
    }
    close(command)
  }
}
function kind(path) {
  if (!(path in kinds)) { want(path); inspect() }
  return kinds[path]
}
function spelledOnDisk(path,   other) {
  if (!accents || kind(path) != "missing") return path
  other = child(parent(path), decompose(base(path)))
  return kind(other) == "missing" ? path : other
}

# locate follows a path as the kernel does. It leaves the links that it crossed in crossed and
# crossedRest, the kind of file in found, and a directory that it could not enter in blocked.
# An exception follows no link that a command could have made, and "inside" follows those of the sandbox.
function locate(path, mode,   at, name, cut, target, source, stopped) {
  at = "/"; crossings = 0; blocked = ""
  while (path != "") {
    cut = index(path "/", "/"); name = substr(path, 1, cut - 1); path = substr(path, cut + 1)
    if (name == "" || name == ".") continue
    if (name == "..") { at = parent(at); continue }
    if (at in closed && blocked == "") blocked = at
    source = at = child(at, name)
    if (stopped) { stopped = "missing"; continue }
    if (mode != "inside") source = at = spelledOnDisk(at)
    else if ((source = sourceOf(at)) != "") source = spelledOnDisk(source)
    if (source == "") target = at in links ? links[at] : ""
    else target = kind(source) == "link" ? targets[source] : ""
    if (target == "") continue
    if (mode ~ /^except/ && (path == "" && mode == "except" || inWritable(at)) || crossings == 40) { stopped = "link"; continue }
    crossed[++crossings] = at; crossedRest[crossings] = path
    at = target ~ "^/" ? "/" : parent(at); path = path == "" ? target : target "/" path
  }
  if (mode != "inside") found = stopped ? stopped : kind(at)
  return at
}
