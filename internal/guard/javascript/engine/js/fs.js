// Files as text, each function in three styles: with a callback, Sync, and under promises.
(function (host) {
  function perform(operation, path, data) {
    if (typeof path !== "string") throw new TypeError("the path must be a string");
    const outcome = host.fs(operation, path, data);
    if (outcome.error) throw Object.assign(new Error(outcome.error.message), outcome.error);
    return outcome;
  }
  function text(data) {
    if (typeof data !== "string") throw new TypeError("the data must be a string");
    return data;
  }
  function requireUTF8(options) {
    const encoding = typeof options === "string" ? options : options?.encoding;
    if (encoding && !/^utf-?8$/i.test(encoding)) throw new TypeError(`the only encoding is utf8, not ${encoding}`);
  }
  function exists(path) {
    try {
      return Boolean(perform("stat", path));
    } catch (error) {
      if (error.code === "ERATE") throw error;
      return false;
    }
  }

  const operations = {
    readFile(path, options) {
      requireUTF8(options);
      return perform("read", path).text;
    },
    writeFile(path, data, options) {
      requireUTF8(options);
      const flag = options?.flag ?? "w";
      if (flag !== "w" && flag !== "a") throw new TypeError(`the only flags are w and a, not ${flag}`);
      perform(flag === "a" ? "append" : "write", path, text(data));
    },
    appendFile(path, data, options) {
      requireUTF8(options);
      perform("append", path, text(data));
    },
    mkdir(path, options) {
      if (!options?.recursive) return void perform("mkdir", path);
      if (exists(path)) return;
      const parent = host.paths().dirname(path);
      if (parent !== path) operations.mkdir(parent, options);
      perform("mkdir", path);
    },
    readdir: (path) => (perform("readdir", path).names ?? []).sort(),
    stat(path) {
      const { size, isDir, modified } = perform("stat", path);
      return { size, mtimeMs: modified, mtime: new Date(modified), isFile: () => !isDir, isDirectory: () => isDir };
    },
    unlink: (path) => void perform("unlink", path),
    rmdir: (path) => void perform("rmdir", path),
    rename: (from, to) => void perform("rename", from, text(to)),
  };

  const fs = {
    promises: {},
    existsSync: exists,
    exists(path, callback) {
      const found = exists(path);
      host.schedule(() => callback(found), 0);
    },
  };
  for (const [name, operation] of Object.entries(operations)) {
    fs[name + "Sync"] = operation;
    fs.promises[name] = async (...values) => operation(...values);
    fs[name] = (...values) => {
      const callback = values.pop();
      if (typeof callback !== "function") throw new TypeError("the callback must be a function");
      try {
        const result = operation(...values);
        host.schedule(() => (result === undefined ? callback(null) : callback(null, result)), 0);
      } catch (error) {
        host.schedule(() => callback(error), 0);
      }
    };
  }
  return fs;
});
