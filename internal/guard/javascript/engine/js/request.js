// request(url or options, callback). Without a callback it returns a promise of the response.
(function (host) {
  function send(options) {
    const headers = {};
    for (const [name, value] of Object.entries(options.headers ?? {})) headers[name.toLowerCase()] = String(value);
    let body = options.body ?? "";
    if (options.json && options.body !== undefined) {
      body = JSON.stringify(options.body);
      headers["content-type"] ??= "application/json";
    }
    const method = String(options.method ?? "GET").toUpperCase();
    const { error, response } = host.fetch(JSON.stringify({ method, url: String(options.url ?? options.uri), headers, body: String(body) }));
    if (error) throw Object.assign(new Error(error.message), error);
    if (options.json && response.body !== "") response.body = JSON.parse(response.body);
    return response;
  }

  const using = (defaults) => (target, more, callback) => {
    if (typeof more === "function") [more, callback] = [{}, more];
    const options = { ...defaults, ...(typeof target === "string" ? { url: target } : target), ...more };
    if (!callback) return (async () => send(options))();
    try {
      const response = send(options);
      host.schedule(() => callback(null, response, response.body), 0);
    } catch (error) {
      host.schedule(() => callback(error), 0);
    }
  };
  const request = using({});
  for (const method of ["get", "head", "post", "put", "patch", "delete"]) request[method] = using({ method });
  return request;
});
