# The arguments are the entries of the policy, three words each. The output is options for bwrap, quoted for the shell.
BEGIN {
  script = ARGV[1]; callersDir = ARGV[2]; kinds["/"] = "dir"; nodes = 2; loops[2]; unlimited = 9999; at[0] = "/"
  for (a = 3; a < ARGC; a += 3) {
    split(ARGV[a], word, ":"); entry[++entries] = word[1]; detail[entries] = word[2]; one[entries] = ARGV[a + 1] ""; two[entries] = ARGV[a + 2] ""
    if (word[1] ~ /bind$/) {
      entry[entries] = word[1] == "--bind" ? "read_write" : "read_only"
      one[entries] = ARGV[a + 2] ""; two[entries] = ARGV[a + 1] "" == one[entries] ? "" : ARGV[a + 1] ""
    }
    if (word[1] == "accent") { composed[++accents] = one[entries]; decomposed[accents] = two[entries] }
    else if (word[1] == "tmpfs_size") tmpfsSize = one[entries]
    else if (word[1] == "accept_creation") creationAccepted = 1
    else if (word[1] == "link") links[one[entries]] = two[entries]
    else if (word[1] == "installed") stops[one[entries]] = "static"
    else if (word[1] != "proc" && word[1] != "dev") want(one[entries])
    if (word[1] == "working_dir") workingDir = one[entries]
    if (word[1] == "endpoint") candidates[one[entries]]
  }
  for (e = 1; e <= entries; e++) if (entry[e] == "read_write" || entry[e] == "overridden_write") writable[locate(two[e] == "" ? one[e] : two[e])]
  for (e = 1; e <= entries; e++) if (entry[e] ~ /^(read_only|read_write|tmpfs|devices|sockets|proc|dev)$/)
    addGrant(entry[e], " " replace(detail[e], ",", " "), one[e], two[e] == "" ? one[e] : two[e])
  dropUnusedScratch(); if (renames) repeatCarved()
  for (g in grants) if (sources[g] != "") stops[sources[g]] = "granted"
  for (g in grants) if (sources[g] != g && !namesOf(g, word)) stops[g] = "covered"
  for (e = 1; e <= entries; e++) if (entry[e] == "floats") {
    g = nodeAt(locate(one[e]))
    if (found == "dir" || found == "missing") floats[g]; else floatsHere[g]
  }
  for (e = 1; e <= entries; e++) if (entry[e] ~ /^deny/) {
    if (one[e] == "") addRule(entry[e], detail[e], "", two[e]); else protect(entry[e], detail[e], one[e], two[e])
  }
  for (g in grants) if (renamed(g)) carryOverMount(g)
  addCarried()
  # A match that is a link protects its target, which may call for another search.
  do {
    if (++rounds > 40) fail("the links among the protected files lead on too far")
    a = searched + 1; searched = rules; search(a)
  } while (searched < rules)
  if (!creationAccepted) refuseCreatable()
  gatherPoints(); emitMounts()
  exit
}
