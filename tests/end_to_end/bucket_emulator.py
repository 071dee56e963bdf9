"""python -m tests.end_to_end.bucket_emulator PORT BUCKET: `gcp-storage-emulator` on loopback.

TensorStore needs the header x-goog-generation on downloads, which the emulator leaves out.
"""

import sys
import threading

from gcp_storage_emulator.handlers import objects

_download = objects.download


def download(request, response, storage, *args, **kwargs):
    _download(request, response, storage, *args, **kwargs)
    if response.status < 300:
        found = storage.get_file_obj(request.params["bucket_name"], request.params["object_id"])
        response["x-goog-generation"] = found["generation"]


objects.download = download  # Before the server module builds its routes.

from gcp_storage_emulator.server import create_server  # noqa: E402

create_server("127.0.0.1", int(sys.argv[1]), in_memory=True, default_bucket=sys.argv[2]).start()
threading.Event().wait()
