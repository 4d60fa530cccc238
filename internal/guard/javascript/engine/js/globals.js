// Sets up the globals, and returns the main script's module.
(function (host) {
  // Each kind of function leads to a constructor that compiles text. goja has no async generators.
  function Function() { host.Function(); }
  for (const sample of [function () {}, function* () {}, async function () {}]) {
    Object.defineProperty(Object.getPrototypeOf(sample), "constructor", { value: Function });
  }

  const timer = (repeats) => (callback, delay, ...values) => {
    if (typeof callback !== "function") throw new TypeError("the callback must be a function");
    return host.schedule(() => callback(...values), Math.max(Number(delay) || 0, 1), repeats);
  };
  const module = { exports: {} };
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    console: { log: host.log, info: host.log, debug: host.log, warn: host.error, error: host.error },
    process: { argv: host.argv(), exit: host.exit, stdout: { write: host.logText }, stderr: { write: host.errorText } },
    setTimeout: timer(false),
    setInterval: timer(true),
    setImmediate: (callback, ...values) => host.schedule(() => callback(...values), 0),
    clearTimeout: host.cancel,
    clearInterval: host.cancel,
    clearImmediate: host.cancel,
    queueMicrotask: (callback) => void Promise.resolve().then(() => callback()),
  });
  return module;
});
