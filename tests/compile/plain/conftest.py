import pytest


@pytest.fixture(autouse=True)
def no_cluster_file_of_the_user(monkeypatch):
    monkeypatch.delenv("SRTSLURM_CONFIG", raising=False)
