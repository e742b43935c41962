import pytest

from kafka.security import LISTENERS, Credentials
from kafka.support import Cluster
from scripts.kafka_broker import Broker


@pytest.fixture(scope="session")
def credentials(tmp_path_factory):
    return Credentials(tmp_path_factory.mktemp("credentials"))


@pytest.fixture(scope="session")
def broker(tmp_path_factory, credentials):
    folder = tmp_path_factory.mktemp("broker")
    with Broker(folder, LISTENERS, credentials.broker_settings(), credentials.java_options()) as running:
        credentials.add_users(running)
        yield running


@pytest.fixture
def kafka(broker, penstock):
    if broker.process.poll() is not None:  # A test of an outage has failed.
        broker.start()
    with Cluster(broker, penstock) as cluster:
        yield cluster
