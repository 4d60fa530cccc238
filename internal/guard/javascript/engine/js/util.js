(function (host) {
  const { format, inspect, deepEqual } = host.inspection();
  return {
    format,
    inspect,
    isArray: Array.isArray,
    isDeepStrictEqual: (a, b) => deepEqual(a, b, true),
    inherits(child, parent) {
      child.super_ = parent;
      Object.setPrototypeOf(child.prototype, parent.prototype);
    },
    promisify: (operation) => (...values) =>
      new Promise((resolve, reject) => operation(...values, (error, result) => (error ? reject(error) : resolve(result)))),
  };
});
