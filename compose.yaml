services:
  bot:
    build: .
    env_file: .env
    environment:
      MARKOV_METRICS: "9090"
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health')"]
      start_period: 2m
    # Discord resets a token after 1,000 connections in a day, so a bot that keeps failing stays down.
    restart: on-failure:10
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
