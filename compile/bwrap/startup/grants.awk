# The grants, each under the path at which the command sees it.
function is(grant, trait) { return has(traits[grant], trait) }
function renamed(grant) { return sources[grant] != "" && sources[grant] != grant }
function above(path) { return path == "/" ? "" : nearest(parent(path), grants) }
function inWritable(path) { return nearest(parent(path), writable) != "" }
function sourceOf(path,   grant) {
  grant = nearest(path, grants)
  return grant == "" || sources[grant] == "" ? "" : rebase(path, grant, sources[grant])
}
# namesOf lists every path under which a grant shows a path of the host.
function namesOf(path, list,   n, grant, name) {
  if (sourceOf(path) == path) list[++n] = path
  if (renames) for (grant in grants) if (renamed(grant) && within(path, sources[grant])) {
    name = rebase(path, sources[grant], grant)
    if (nearest(name, grants) == grant) list[++n] = name
  }
  return n + 0
}
# look sets viewGrant, viewSource, granted and access, where 0 is none, 1 read and 2 write.
function look(path,   type, subject) {
  viewGrant = nearest(path, grants); viewSource = sourceOf(path); granted = access = 0
  if (viewGrant == "") return
  type = grants[viewGrant]
  subject = viewSource != "" ? viewSource : type == "tmpfs" && !is(viewGrant, "own") ? viewGrant : path
  granted = type == "read_only" || type == "proc" || type == "dev" && path == viewGrant ? 1 : 2
  if (applies(subject, "deny", type == "proc")) return
  access = granted
  # A device or socket takes writes even on a read-only mount.
  if (granted == 2 && applies(subject, "deny_write")) access = type == "read_write" || type == "tmpfs"
}

function trusted(path,   i) {
  for (i = 1; i <= crossings; i++)
    if (inWritable(crossed[i])) fail(path " leads through " crossed[i] ", a link that a command in the sandbox could have made")
  if (blocked != "" && inWritable(child(blocked, "any"))) fail("cannot look in " blocked)
}
function addGrant(type, list, written, from,   path, source, i, dir) {
  if (type == "proc" || type == "dev") path = written
  else {
    source = locate(from); trusted(from)
    if (found == "missing" && has(list, "ensure")) {
      if (system("mkdir -p " quote(source))) fail("cannot create " source)
      for (dir = source; dir != "/"; dir = parent(dir)) kinds[dir] = "dir"
    }
    if (kind(source) == "missing" && has(list, "optional")) return
    path = locate(written); trusted(written)
    for (i = 1; i <= crossings; i++) links[crossed[i]] = targets[crossed[i]]
    if (within(path, "/proc") || within(source, "/proc") || path == "/dev" || source == "/dev") fail(written " would expose the /proc or /dev of the host")
    if (type == "tmpfs") source = ""
  }
  if (path in grants && !is(path, "baseline")) {
    if (has(list, "baseline")) return
    if (grants[path] != type || sources[path] != source) fail("two grants that differ both lead to " path " here; build the script on this machine")
    list = list traits[path]
  }
  grants[path] = type; sources[path] = source; traits[path] = list
  if (renamed(path)) renames = 1
}
# The scratch space of the baseline gives way where the policy shows the real home, or has no directory to cover.
function dropUnusedScratch(   path, outer, unused) {
  for (path in grants) if (grants[path] == "tmpfs" && is(path, "baseline")) {
    outer = above(path)
    if (path == "/" || sources[outer] != "" && (kind(path) == "missing" || renamed(outer) || is(path, "home") && !is(outer, "baseline"))) unused[path]
  }
  for (path in unused) delete grants[path]
}
# A writable mount must not undo a read-only path that is carved out of its source. Writable paths inside that one come along.
function repeatCarved(   path, outer, list, i, mount, inner, name, repeated) {
  for (path in grants) if (grants[path] == "read_only" && !renamed(path) && (outer = above(path)) != "" && grants[outer] == "read_write" && !renamed(outer))
    for (i = namesOf(path, list); i; i--) if (!(list[i] in grants) && grants[mount = nearest(list[i], grants)] == "read_write")
      for (inner in grants) if (within(inner, path) && !renamed(inner) && grants[inner] ~ /^read_/ && nearest(name = rebase(inner, path, list[i]), grants) == mount)
        repeated[name] = inner
  for (name in repeated) { inner = repeated[name]; grants[name] = grants[inner]; sources[name] = inner; traits[name] = traits[inner] }
}
