# The mounts: one wherever access differs from what the mounts above would show.
function point(path, file) { if (!(path in points)) points[path] = file }
function pointUnderEachName(path, file,   list, i) { for (i = namesOf(path, list); i; i--) point(list[i], file) }
function shown(mount, path) { return from[mount] == "" ? "" : rebase(path, at[mount], from[mount]) }
function covering(path) { path = nearest(path, mountAt); return path == "" ? 0 : mountAt[path] }
# A protection follows its path, so no directory above it may be renamed. A mount point cannot be.
function pin(mount, path) {
  if (canWrite[mount] && ops[mount] != "devices") for (; path != at[mount]; path = parent(path)) pinned[path] = pinned[path] (has(pinned[path], mount) ? "" : " " mount)
}
function add(op, path, source, write, mode, outer) {
  if (ops[outer] == "tmpfs" && modes[outer] == "0000") modes[outer] = "0111"
  if (path != at[outer] && (ops[outer] == "bind" || op == "hide" || op == "tmpfs" && !write)) pin(outer, parent(path))
  ops[++mounts] = op; at[mounts] = path; canWrite[mounts] = write; modes[mounts] = mode
  if (op == "link") linkTo[mounts] = source
  else { from[mounts] = source; mountAt[path] = mounts }
}
function hide(path, file, outer,   covered) {
  if ((covered = shown(outer, path)) != "") file = kind(covered)
  else if (ops[outer] != "proc" && ops[outer] != "dev" && !canWrite[outer]) return
  # The sandbox's /dev/ptmx is a link.
  if (ops[outer] == "dev" && path == "/dev/ptmx") path = "/dev/pts/ptmx"
  if (file != "missing" && file != "link") add(file == "dir" ? "tmpfs" : "hide", path, "", 0, "0000", outer)
}
# bwrap would create a missing mount point on the host, and follow a link.
function hasMountPoint(path, source, outer,   covered) {
  covered = shown(outer, path)
  if (covered == "" || covered == source || locate(covered) == covered && found != "missing") return 1
  if (!is(viewGrant, "baseline")) fail("cannot mount at " path ": " covered " is gone or has become a link")
  return 0
}
function show(path, outer,   type, op, write, mode) {
  type = grants[viewGrant]; op = type ~ /^(proc|dev|tmpfs|devices)$/ ? type : "bind"; write = access == 2 && type != "sockets"
  if (ops[outer] == "hide" || (op == "proc" || op == "dev") && path != viewGrant) return
  if (op == "tmpfs" && path != viewGrant && ops[outer] == op && canWrite[outer] == write) return
  if (viewSource != "" && shown(outer, path) == viewSource && ops[outer] == op && canWrite[outer] == write) return
  if (viewSource != "" && kind(viewSource) == "missing") fail(viewSource " does not exist")
  mode = !write ? "0555" : path == "/tmp" || path == "/var/tmp" || path == "/dev/shm" ? "1777" : "0755"
  if (hasMountPoint(path, viewSource, outer)) add(op, path, viewSource, write, mode, outer)
}
function consider(path, file,   outer, target) {
  look(path); outer = covering(path)
  if (file == "link") {
    if (viewSource != "" && !access || shown(outer, path) != "" || ops[outer] == "proc") return
    target = viewSource == "" ? links[path] : kind(viewSource) == "link" ? targets[viewSource] : ""
    if (target != "") add("link", path, target, 0, "", outer)
  } else if (!access) {
    if (granted && (path != viewGrant || hasMountPoint(path, viewSource, outer))) hide(path, file, outer)
  } else if (file == "socket" && grants[viewGrant] != "sockets" && viewSource != "" || file == "pipe" && access == 1) hide(path, file, outer)
  else show(path, outer)
}
function gatherPoints(   path, r, grant, list, i, dropped) {
  # The command could replace a protected link in scratch space.
  for (path in links) {
    look(path)
    if (viewGrant != "" && grants[viewGrant] == "tmpfs" && access < 2) { if (access) look(parent(path)); if (access != 1) dropped[path] }
  }
  for (path in dropped) delete links[path]
  for (path in links) if (sourceOf(path) == "" || sourceOf(path) == path) point(path, "link")
  for (r = 1; r <= rules; r++) if (patterns[r] == "" && files[r] == "link") candidates[anchors[r]]
  for (path in candidates) if (kind(path) != "missing" && locate(parent(path)) == parent(path)) {
    reach(path)
    if (kind(path) ~ /^(socket|pipe)$/ || matched[path] != matched[parent(path)]) pointUnderEachName(path, kind(path))
  }
  for (r = 1; r <= rules; r++) if (anchors[r] != "" && patterns[r] == "" && files[r] != "missing" && files[r] != "link") {
    pointUnderEachName(anchors[r], files[r])
    if ((grant = above(anchors[r])) != "" && grants[grant] ~ /^(proc|dev)$/ && anchors[r] ~ "^/proc/|^/dev/pts$") point(anchors[r], files[r])
  }
  for (i = split("null zero full random urandom tty ptmx", list, " "); i; i--) point("/dev/" list[i], "file")
  for (path in grants) {
    if (sources[path] != "" && kind(sources[path]) ~ /^(socket|pipe)$/) pointUnderEachName(sources[path], kind(sources[path]))
    point(path, kind(sources[path] == "" ? path : sources[path]))
  }
  for (r = 1; r <= rules; r++) if (anchors[r] != "" && patterns[r] == "" && effects[r] != "deny_except" && groups[r] != "policy")
    if ((grant = above(anchors[r])) != "" && grants[grant] == "tmpfs" && is(grant, "own")) point(anchors[r], files[r] == "missing" ? "dir" : files[r])
}
function emit(option, first, second) { printf " %s %s%s", option, quote(first), second == "" ? "" : " " quote(second) }
function emitMount(m, path, source, mode) {
  if (ops[m] == "bind") emit(canWrite[m] ? "--bind" : "--ro-bind", source, path)
  else if (ops[m] == "devices") emit("--dev-bind", source, path)
  else if (ops[m] == "hide") emit("--ro-bind", "/dev/null", path)
  else if (ops[m] == "link") emit("--symlink", linkTo[m], path)
  else if (ops[m] != "tmpfs") emit("--" ops[m], path)
  else { emit("--perms", mode); if (canWrite[m] && tmpfsSize) emit("--size", tmpfsSize); emit("--tmpfs", path) }
}
function emitMounts(   order, count, i, j, m, list, pins, pinCount, path) {
  count = byDepth(points, order)
  for (i = 1; i <= count; i++) consider(order[i], points[order[i]])
  # The source of a mount must not be swapped for a link before the next start.
  for (m = 1; m <= mounts; m++) if (from[m] != "") for (i = namesOf(from[m], list); i; i--) if (list[i] != at[m]) pin(covering(list[i]), list[i])
  count = byDepth(pinned, order)
  for (i = 1; i <= count; i++) for (j = split(pinned[order[i]], list, " "); j; j--) pins[list[j], ++pinCount[list[j]]] = order[i]
  for (m = 1; m <= mounts; m++) {
    emitMount(m, at[m], from[m], modes[m])
    if (ops[m] == "tmpfs" || at[m] == "/") for (i = 1; i <= pinCount[m]; i++) emitMount(m, pins[m, i], shown(m, pins[m, i]), "0755")
    else if (pinCount[m]) {
      # Covering the pins lets files be renamed across them.
      for (i = pinCount[m]; i; i--) if (kind(shown(m, path = pins[m, i])) == "dir") emit("--tmpfs", path); else emit("--ro-bind", "/dev/null", path)
      emitMount(m, at[m], from[m])
    }
  }
  emitWorkingDir()
  for (m = 1; m <= mounts; m++) if (at[m] != "/" && (ops[m] == "proc" || ops[m] == "dev" || ops[m] == "tmpfs" && !canWrite[m])) emit("--remount-ro", at[m])
  if (!("/" in mountAt) || ops[mountAt["/"]] == "tmpfs" && !canWrite[mountAt["/"]]) emit("--remount-ro", "/")
}
function emitWorkingDir(   dir) {
  dir = workingDir == "" ? callersDir : locate(locate(workingDir), "inside"); look(dir)
  if (workingDir == "" && (!access || viewSource != dir)) dir = "/"
  else if (access && dir != viewGrant && grants[viewGrant] == "tmpfs") emit("--dir", dir)
  emit("--chdir", dir)
}
