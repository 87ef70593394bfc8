FROM python:3.15-slim

ENV PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/opt/ravenry/cache \
    MPLCONFIGDIR=/opt/ravenry/cache/matplotlib \
    XDG_DATA_HOME=/data \
    PATH=/opt/ravenry/venv/bin:$PATH

WORKDIR /opt/ravenry/source
COPY . .
RUN python -m venv /opt/ravenry/venv \
    && /opt/ravenry/venv/bin/pip install --no-cache-dir --quiet . \
    && install -d -o 10001 -g 10001 /opt/ravenry/cache /data

USER 10001:10001
WORKDIR /data
RUN markov compile

VOLUME /data
CMD ["markov-bot"]
