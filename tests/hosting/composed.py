"""The compose file's services as plain processes: their commands and environment, with loopback for the network."""

import os
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import yaml

from tests.servers import free_port, new_database, wait_for

DOCKER = Path(__file__).resolve().parents[2] / "docker"


def compose_config(folder, **settings):
    """Follow the guide in a copy of docker/, and return the finished `docker-compose config`."""
    shutil.copytree(DOCKER, copy := folder / "docker", dirs_exist_ok=True)
    added = "".join(f"{name}={value}\n" for name, value in settings.items())
    (copy / ".env").write_text((DOCKER / "settings.example").read_text() + added)
    command = [shutil.which("docker-compose"), "--profile", "gpu", "--profile", "cpu", "config"]
    return subprocess.run(command, cwd=copy, env={"PATH": os.defpath}, capture_output=True, text=True)


class Composed:
    def __init__(self, folder, *, database_server, broker, **settings):
        self.folder, self.port, self.web_port = folder, free_port(), free_port()
        self.url = f"https://localhost:{self.port}"
        config = compose_config(folder, DOMAIN=f"localhost:{self.port}", POSTGRES_PASSWORD="secret", **settings)
        assert config.returncode == 0, config.stderr
        self.services = yaml.safe_load(config.stdout)["services"]
        caddyfile = folder / "Caddyfile"
        self.places = {
            "postgresql://beholder:secret@postgres:5432/beholder": new_database(database_server),
            "redis://redis:6379/0": broker,
            "10.0.0.0/8": "127.0.0.1",
            "0.0.0.0": "127.0.0.1",
            "web:8000": f"127.0.0.1:{self.web_port}",
            "127.0.0.1:8000": f"127.0.0.1:{self.web_port}",
            "/etc/caddy/Caddyfile": str(caddyfile),
        }
        local = f"admin off\nhttp_port {free_port()}\ndefault_bind 127.0.0.1\nskip_install_trust"
        caddyfile.write_text(self.here((DOCKER / "Caddyfile").read_text()).replace("admin off", local))

    def here(self, text):
        if text == "8000":
            return str(self.web_port)
        for there, here in self.places.items():
            text = text.replace(there, here)
        return text

    def env(self, service):
        """Nothing of the test's own environment but where programs are."""
        given = {name: self.here(str(value)) for name, value in self.services[service]["environment"].items()}
        return {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(DOCKER.parent),
            "HOME": str(self.folder),
            "BEHOLDER_HOME": str(self.folder / "data"),
            **given,
        }

    def execute(self, service, *command, **options):
        """As `docker compose exec` does."""
        return subprocess.run(
            list(map(self.here, command)), env=self.env(service), capture_output=True, text=True, **options
        )

    def output(self, service):
        return (self.folder / f"{service}.log").read_text()

    @contextmanager
    def up(self, *services):
        with ExitStack() as stack:
            for service in services:
                log = stack.enter_context((self.folder / f"{service}.log").open("w"))
                command = list(map(self.here, self.services[service]["command"]))
                process = stack.enter_context(subprocess.Popen(command, env=self.env(service), stdout=log, stderr=log))
                stack.callback(process.terminate)
            yield

    def client(self, **options):
        """It trusts only the authority with which Caddy signs for localhost."""
        root = self.folder / ".local/share/caddy/pki/authorities/local/root.crt"
        wait_for(lambda: root.exists() and root.stat().st_size)
        return httpx.Client(base_url=self.url, verify=ssl.create_default_context(cafile=root), timeout=60, **options)
