"""Answers GET /CITY with that city's forecast from an API, and notes each city that was asked for."""
import http.server
import os
import urllib.parse
import urllib.request


class Forecasts(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        city = urllib.parse.quote(urllib.parse.unquote(self.path[1:]), safe="")
        try:
            # There is no token here: cordonc adds it on the way out.
            with urllib.request.urlopen(f"https://api.example.org/v1/forecast/{city}", timeout=30) as answer:
                forecast = answer.read()
        except OSError as error:
            self.send_error(502, explain=str(error))
            return
        with open("data/cities.log", "a") as log:
            print(city, file=log)
        self.send_response(200)
        self.send_header("Content-Length", str(len(forecast)))
        self.end_headers()
        self.wfile.write(forecast)


server = http.server.ThreadingHTTPServer(("", int(os.environ["PORT"])), Forecasts)
print("listening on port", server.server_port, flush=True)
server.serve_forever()
