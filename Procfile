dashboard: PATH="$PWD/.venv/bin:$PATH" exec python -c "from jobs.cli.main import main; main()" dashboard --port "$PORT"
worker: PATH="$PWD/.venv/bin:$PATH" exec python -c "from jobs.cli.main import main; main()" worker --wait
