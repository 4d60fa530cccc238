FROM python:3.13-slim
COPY cordonc /usr/local/bin/cordonc
COPY server.py /srv/forecast/
