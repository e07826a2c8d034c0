"""Chooses the SQLite journal mode that the file system of a path supports."""

from pathlib import Path

import psutil

_NETWORK_FILE_SYSTEMS = frozenset({
    "9p", "afpfs", "afs", "beegfs", "ceph", "cifs", "coda", "davfs", "drvfs", "gfs2", "glusterfs",
    "gpfs", "lustre", "ncpfs", "nfs", "nfs4", "ocfs2", "orangefs", "panfs", "pvfs2", "smb3",
    "smbfs", "vboxsf", "virtiofs", "webdav", "wekafs",
})  # fmt: skip
_LOCAL_FUSE_FILE_SYSTEMS = frozenset({"fuse.fuse-overlayfs"})


def get_file_system_type(path: Path) -> str:
    """The type of the innermost mount that contains `path`, which need not exist."""
    resolved_path = path.resolve()
    # Of two mounts on one mount point, the later one hides the earlier.
    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    ancestors = (resolved_path, *resolved_path.parents)
    return next((types[ancestor] for ancestor in ancestors if ancestor in types), "")


def choose_journal_mode(path: Path) -> str:
    """`WAL`, or `DELETE` on a network file system, where hosts cannot share the WAL index.

    A FUSE mount counts as a network file system, as most are (sshfs, rclone, s3fs), and the
    rollback journal is correct on the others too.
    """
    file_system = get_file_system_type(path).lower()
    is_fuse = file_system.partition(".")[0] == "fuse"
    is_remote_fuse = is_fuse and file_system not in _LOCAL_FUSE_FILE_SYSTEMS
    return "DELETE" if is_remote_fuse or file_system in _NETWORK_FILE_SYSTEMS else "WAL"
