const fs = require("fs");

exports.handle = function (request) {
  const visits = fs.existsSync("visits") ? Number(fs.readFileSync("visits")) + 1 : 1;
  fs.writeFileSync("visits", String(visits));
  return `Visit ${visits} to ${request.path}\n`;
};
