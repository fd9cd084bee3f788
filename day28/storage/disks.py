"""What differs between file systems: shares, names that Windows reserves, and who may read a file."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_NETWORK_FILE_SYSTEMS = re.compile(r"nfs4?|cifs|smb3|smbfs|afpfs|davfs|webdav|fuse\.(sshfs|rclone|glusterfs)")
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)
_REMOTE_DRIVE = 4
_WINDOWS = os.name == "nt"


def is_on_share(path: Path) -> bool:
    """Whether a resolved path is on another computer's disk."""
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _REMOTE_DRIVE)
    import psutil

    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    nearest = next((mounts[folder] for folder in (path, *path.parents) if folder in mounts), "")
    return bool(_NETWORK_FILE_SYSTEMS.fullmatch(nearest))


def is_device_name(name: str) -> bool:
    """Windows takes these for devices, in any folder and with any ending.

    >>> is_device_name("Aux.lock"), is_device_name("concrete")
    (True, False)
    """
    return bool(_DEVICES.fullmatch(name.partition(".")[0]))


def file_name(name: str) -> str:
    """For a site that an earlier release let be called `con`. No site's name begins with `_`."""
    return f"_{name}" if _WINDOWS and is_device_name(name) else name


def site_name_of(folder: Path) -> str:
    """The reverse of `file_name`."""
    return folder.name[1:] if folder.name == file_name(folder.name[1:]) else folder.name


def make_private(path: Path) -> None:
    """Create a file, or take a file or folder as it is, for this account and the administrators alone."""
    if not path.exists():
        path.touch(0o600)
    if sys.platform == "win32":
        _restrict_access(path)
    else:
        # A share or a memory stick may know no modes.
        with suppress(OSError):
            path.chmod(0o700 if path.is_dir() else 0o600)


def _restrict_access(path: Path) -> None:
    """Windows ignores a file's mode. This access list replaces the one inherited from the folder."""
    import pywintypes
    import win32api
    import win32security as security

    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    account = security.ConvertSidToStringSid(security.GetTokenInformation(token, security.TokenUser)[0])
    passed_on = "OICI" if path.is_dir() else ""
    # Full access for this account, the system and the administrators.
    rules = "".join(f"(A;{passed_on};FA;;;{who})" for who in (account, "SY", "BA"))
    access = security.ConvertStringSecurityDescriptorToSecurityDescriptor(f"D:P{rules}", 1)
    what = security.DACL_SECURITY_INFORMATION | security.PROTECTED_DACL_SECURITY_INFORMATION
    # A disk in FAT format has no access lists.
    with suppress(pywintypes.error):
        security.SetNamedSecurityInfo(
            str(path), security.SE_FILE_OBJECT, what, None, None, access.GetSecurityDescriptorDacl(), None
        )
