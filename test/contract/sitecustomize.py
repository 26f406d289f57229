"""Sends cfn's STS calls to the simulator: cfn names AWS's own address for them."""

import os

import botocore.session

_create_client = botocore.session.Session.create_client


def _on_loopback(session, *args, **kwargs):
    kwargs["endpoint_url"] = os.environ["AWS_ENDPOINT_URL"]
    return _create_client(session, *args, **kwargs)


botocore.session.Session.create_client = _on_loopback
