// Shows and compares values. Short values look as they do in Node; long ones are laid out more plainly.
(function () {
  const lineWidth = 72;
  const maxItems = 100;
  const escapes = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\" };
  const isObject = (value) => typeof value === "object" && value !== null;

  function quote(text) {
    const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
    const escape = (c) => escapes[c] ?? "\\x" + c.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0");
    return mark + text.replace(/[\x00-\x1f\x7f\\]/g, escape).replaceAll(mark, "\\" + mark) + mark;
  }

  function show(value, depth, parents) {
    if (typeof value === "string") return quote(value);
    if (typeof value === "bigint") return value + "n";
    if (typeof value === "function") {
      if (/^class\b/.test(String(value))) return `[class ${value.name}]`;
      return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    }
    if (!isObject(value)) return Object.is(value, -0) ? "-0" : String(value);
    if (value instanceof Date) return isNaN(value) ? "Invalid Date" : value.toISOString();
    if (value instanceof RegExp) return String(value);
    if (value instanceof Error) return parents.length > 0 ? `[${value}]` : String(value);
    if (parents.includes(value)) return "[Circular]";

    const name = Object.getPrototypeOf(value) === null ? "[Object: null prototype]" : value.constructor?.name ?? "Object";
    if (parents.length > depth) return `[${name}]`;
    const inner = (item) => show(item, depth, [...parents, value]);
    if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
      const items = Array.from(value.slice(0, maxItems), inner);
      const more = value.length - maxItems;
      if (more > 0) items.push(`... ${more} more item${more > 1 ? "s" : ""}`);
      return enclose(name === "Array" ? "[" : `${name}(${value.length}) [`, items, "]");
    }
    if (value instanceof Map) return enclose(`${name}(${value.size}) {`, Array.from(value, (pair) => pair.map(inner).join(" => ")), "}");
    if (value instanceof Set) return enclose(`${name}(${value.size}) {`, Array.from(value, inner), "}");
    const property = (key) => {
      const { get, set, value: item } = Object.getOwnPropertyDescriptor(value, key);
      const shown = get && set ? "[Getter/Setter]" : get ? "[Getter]" : set ? "[Setter]" : inner(item);
      return `${/^[A-Za-z_][\w]*$/.test(key) ? key : quote(key)}: ${shown}`;
    };
    return enclose(name === "Object" ? "{" : name + " {", Object.keys(value).map(property), "}");
  }

  function enclose(open, items, close) {
    const line = items.join(", ");
    if (items.length === 0) return open + close;
    if (open.length + line.length <= lineWidth && !line.includes("\n")) return `${open} ${line} ${close}`;
    return `${open}\n  ${items.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
  }

  const inspect = (value, options) => show(value, options?.depth === undefined ? 2 : options.depth ?? Infinity, []);
  const plain = (value) => (typeof value === "string" ? value : inspect(value));
  const verbs = {
    s: (value) => (isObject(value) ? inspect(value, { depth: 0 }) : plain(value)),
    d: (value) => inspect(typeof value === "bigint" ? value : Number(value)),
    i: (value) => inspect(typeof value === "bigint" ? value : parseInt(value)),
    f: (value) => inspect(parseFloat(value)),
    j: (value) => JSON.stringify(value),
    o: (value) => inspect(value, { depth: 4 }),
    O: (value) => inspect(value),
    c: () => "",
  };

  function format(...values) {
    if (typeof values[0] !== "string" || values.length === 1) return values.map(plain).join(" ");
    const fill = (match, verb) => (verb === "%" ? "%" : values.length > 0 ? verbs[verb](values.shift()) : match);
    const filled = values.shift().replace(/%([sdifjoOc%])/g, fill);
    return [filled, ...values.map(plain)].join(" ");
  }

  function deepEqual(a, b, strict) {
    if (!isObject(a) || !isObject(b)) return Object.is(a, b) || (!strict && !isObject(a) && !isObject(b) && a == b);
    if (a === b) return true;
    const kind = (value) => (strict ? Object.getPrototypeOf(value) : Object.prototype.toString.call(value));
    const same = (x, y) => deepEqual(x, y, strict);
    if (kind(a) !== kind(b) || (Array.isArray(a) && a.length !== b.length)) return false;
    if (a instanceof Date) return Object.is(+a, +b);
    if ((a instanceof RegExp || a instanceof Error) && String(a) !== String(b)) return false;
    if (a instanceof Map || a instanceof Set) {
      const others = [...b];
      const take = (item) => {
        const index = others.findIndex((other) => same(item, other));
        return index >= 0 && others.splice(index, 1);
      };
      return a.size === b.size && [...a].every(take);
    }
    const keys = Object.keys(a);
    return keys.length === Object.keys(b).length && keys.every((key) => Object.prototype.hasOwnProperty.call(b, key) && same(a[key], b[key]));
  }

  const describe = (thrown) => (thrown instanceof Error ? String(thrown) : "Uncaught " + inspect(thrown));
  return { inspect, format, deepEqual, describe };
});
