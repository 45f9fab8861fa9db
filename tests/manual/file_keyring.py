"""A keyring in the current folder, so that the cookbook's recipe leaves the system's alone."""

from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        path = Path(f"{service}.{username}")
        return path.read_text() if path.exists() else None

    def set_password(self, service, username, password):
        Path(f"{service}.{username}").write_text(password)
