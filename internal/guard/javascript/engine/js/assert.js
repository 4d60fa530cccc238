(function (host) {
  const { inspect, deepEqual } = host.inspection();

  class AssertionError extends Error {
    name = "AssertionError";
    code = "ERR_ASSERTION";
  }
  function fail(message = "Failed") {
    throw message instanceof Error ? message : new AssertionError(message);
  }
  function assert(value, message) {
    if (!value) fail(message ?? `${inspect(value)} is not truthy`);
  }
  function matches(error, expected) {
    if (expected instanceof RegExp) return expected.test(String(error));
    if (typeof expected === "object") {
      return Object.entries(expected).every(([key, value]) => (value instanceof RegExp ? value.test(error[key]) : deepEqual(error[key], value, true)));
    }
    if (typeof expected !== "function" || (expected.prototype && error instanceof expected)) return true;
    return expected !== Error && !(expected.prototype instanceof Error) && expected(error) === true;
  }
  function throws(block, expected, message) {
    try {
      block();
    } catch (error) {
      if (matches(error, expected)) return;
      throw error;
    }
    fail(message ?? "Missing expected exception.");
  }

  const comparisons = {
    Equal: (a, b) => a == b || Object.is(a, b),
    StrictEqual: Object.is,
    DeepEqual: (a, b) => deepEqual(a, b, false),
    DeepStrictEqual: (a, b) => deepEqual(a, b, true),
  };
  for (const [name, same] of Object.entries(comparisons)) {
    const expecting = (wanted, verb) => (actual, expected, message) =>
      same(actual, expected) === wanted ? undefined : fail(message ?? `${inspect(actual)} ${verb} ${inspect(expected)}`);
    assert[name[0].toLowerCase() + name.slice(1)] = expecting(true, "should equal");
    assert["not" + name] = expecting(false, "should not equal");
  }
  return Object.assign(assert, {
    AssertionError,
    ok: assert,
    fail,
    throws,
    doesNotThrow: (block) => void block(),
    match: (text, pattern, message) => assert(pattern.test(text), message ?? `${inspect(text)} does not match ${pattern}`),
    ifError(error) {
      if (error !== null && error !== undefined) throw error;
    },
  });
});
