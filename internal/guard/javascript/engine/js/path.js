// POSIX paths. The current directory is "/", which is the script's root.
(function () {
  const isAbsolute = (path) => path.startsWith("/");
  const trimmed = (path) => path.replace(/\/+$/, "");

  function namesOf(path) {
    const names = [];
    for (const name of path.split("/")) {
      if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
      else if (name !== "" && name !== "." && !(name === ".." && isAbsolute(path))) names.push(name);
    }
    return names;
  }
  function normalize(path) {
    const joined = (isAbsolute(path) ? "/" : "") + namesOf(path).join("/") || ".";
    return path.endsWith("/") && joined !== "/" ? joined + "/" : joined;
  }
  function resolve(...paths) {
    return "/" + namesOf(paths.reduce((base, path) => (isAbsolute(path) ? path : base + "/" + path), "/")).join("/");
  }
  function relative(from, to) {
    const [start, end] = [namesOf(resolve(from)), namesOf(resolve(to))];
    while (start.length > 0 && start[0] === end[0]) start.shift(), end.shift();
    return [...start.map(() => ".."), ...end].join("/");
  }
  function dirname(path) {
    const slash = trimmed(path).lastIndexOf("/");
    return slash > 0 ? path.slice(0, slash) : isAbsolute(path) ? "/" : ".";
  }
  function basename(path, suffix) {
    const name = trimmed(path).split("/").pop();
    return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
  }
  function extname(path) {
    const name = basename(path);
    const dot = name.lastIndexOf(".");
    return dot > 0 && name !== ".." ? name.slice(dot) : "";
  }
  function parse(path) {
    const root = isAbsolute(path) ? "/" : "";
    const dir = trimmed(path).includes("/") ? dirname(path) : root;
    return { root, dir, base: basename(path), ext: extname(path), name: basename(path, extname(path)) };
  }
  const join = (...paths) => normalize(paths.filter((path) => path !== "").join("/"));
  return { sep: "/", delimiter: ":", isAbsolute, normalize, join, resolve, relative, dirname, basename, extname, parse };
});
