"""Each way to sign in, through a job that reads one topic and writes another in a transaction."""

import pytest
from confluent_kafka.admin import AclBinding, AclOperation, AclPermissionType, ResourcePatternType, ResourceType

from kafka.security import CONNECTION_STRING, OLD_USER, PASSWORD, USER, token_server
from kafka.support import numbered

SIGNED_IN = {"user": USER, "password": PASSWORD}


@pytest.fixture
def copy(kafka):
    def run(listener, status=0, env=None, target=None, **options):
        source, target = kafka.topic(rows=numbered(3)), target or kafka.topic()
        connection = {"brokers": kafka.broker.addresses[listener], **options}
        kafka.flow({"topic": source, "bounded": True}, target, connection=connection)
        said = kafka.run(status=status, env=env).stderr
        assert kafka.reader(target).all_rows() == (numbered(3) if status == 0 else [])
        assert options.get("password", PASSWORD) not in said
        return said

    return run


@pytest.mark.parametrize(("listener", "user"), [("SCRAM", USER), ("SCRAM", OLD_USER), ("PLAIN", USER)])
def test_a_user_and_password_find_their_mechanism(copy, credentials, listener, user):
    assert "warning" not in copy(listener, user=user, password=PASSWORD, ca_file=credentials.ca_file)


@pytest.mark.parametrize("listener", ["SCRAM", "PLAIN"])
def test_a_wrong_password(copy, credentials, listener):
    said = copy(listener, status=1, user=USER, password="wrong-horse", ca_file=credentials.ca_file)
    assert "Cannot sign in" in said
    assert "Authentication failed" in said


def test_an_unknown_authority(copy):
    said = copy("SCRAM", status=1, **SIGNED_IN)
    assert "Cannot secure the connection" in said
    assert "ca_file" in said


def test_a_password_is_sent_unencrypted_only_on_request(copy):
    assert "set 'tls: false' and 'mechanism: plain'" in copy("CLEAR_PLAIN", status=1, **SIGNED_IN)
    assert "set 'tls: false' and 'mechanism: plain'" in copy("CLEAR_PLAIN", status=1, tls=False, **SIGNED_IN)
    copy("CLEAR_PLAIN", tls=False, mechanism="plain", **SIGNED_IN)


def test_brokers_on_this_machine_need_no_tls(copy):
    assert "has no TLS, so messages travel unencrypted" in copy("CLEAR_SCRAM", **SIGNED_IN)
    assert "asks for no sign-in" in copy("OPEN", **SIGNED_IN)


def test_a_port_of_another_protocol(copy):
    assert "set 'tls: false'" in copy("CLEAR_SCRAM", status=1, tls=True, **SIGNED_IN)
    assert "may expect TLS or a sign-in" in copy("CLEAR_SCRAM", status=1)


def test_client_certificates(copy, credentials):
    files = {
        "certificate_file": str(credentials.folder / "client.crt"),
        "key_file": str(credentials.folder / "client.key"),
    }
    copy("MUTUAL", ca_file=credentials.ca_file, key_password="k3y!", **files)
    assert "certificate_file" in copy("MUTUAL", status=1, ca_file=credentials.ca_file)


def test_oauth(copy, credentials):
    with token_server() as url:
        options = {"token_url": url, "scope": "events", "user": USER, "ca_file": credentials.ca_file}
        copy("OAUTH", password=PASSWORD, **options)
        assert "Cannot sign in" in copy("OAUTH", status=1, password="wrong-horse", **options)


def test_kerberos(copy, credentials, tmp_path):
    env = credentials.kerberos_env | {"KRB5CCNAME": str(tmp_path / "tickets")}
    with credentials.kdc():
        assert "run kinit" in copy("KERBEROS", status=1, env=env, tls=False, mechanism="kerberos")
        copy("KERBEROS", env=env, tls=False, user=USER, keytab=credentials.keytab)
        copy("KERBEROS", env=env, tls=False, mechanism="kerberos")


def test_a_connection_string_gives_the_credentials_and_the_topic(kafka, credentials):
    """The broker stands in for Event Hubs: it knows the string as the password of $ConnectionString."""
    hub = kafka.broker.create_topic("hub")
    kafka.penstock.write("in.jsonl", numbered(3))
    connection = {"brokers": kafka.broker.addresses["PLAIN"], "ca_file": credentials.ca_file}
    kafka.flow({"type": "file", "path": "in.jsonl"}, {"connection_string": CONNECTION_STRING}, connection=connection)
    kafka.run()
    assert kafka.reader(hub).all_rows() == numbered(3)


def test_a_topic_that_the_user_may_not_write(kafka, copy, credentials):
    target = kafka.topic()
    right = (f"User:{USER}", "*", AclOperation.READ, AclPermissionType.ALLOW)
    binding = AclBinding(ResourceType.TOPIC, target, ResourcePatternType.LITERAL, *right)
    kafka.broker.admin.create_acls([binding])[binding].result(60)
    said = copy("SCRAM", status=1, target=target, ca_file=credentials.ca_file, **SIGNED_IN)
    assert "must be allowed to write the topic" in said
