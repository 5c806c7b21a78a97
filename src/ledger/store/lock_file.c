#include "lock_file.h"

#include "mbplan/base/digest.h"
#include "mbplan/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static struct flock byte_of(MbSeries series, short type)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)series.target, (gssize)strlen(series.target) + 1);
    g_checksum_update(hash, (const guchar *)series.model, -1);
    off_t offset = (off_t)(mb_digest_number(hash) >> 2);
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

static bool lock_failed(const char *path, GError **error)
{
    return mb_fail(error, MB_ERROR_LEDGER,
                   "cannot use the ledger's lock file %s: %s; check its permissions, and that it "
                   "is on a local disk",
                   path, g_strerror(errno));
}

bool mb_lock_file_take(const MbDatabase *db, int *file, MbSeries series, bool *taken,
                       GError **error)
{
    g_autofree char *path = mb_database_side_file(db, ".lock");
    if (*file < 0) {
        *file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }
    if (*file < 0) {
        return lock_failed(path, error);
    }
    struct flock byte = byte_of(series, F_WRLCK);
    *taken = fcntl(*file, F_OFD_SETLK, &byte) == 0;
    return *taken || errno == EAGAIN || errno == EACCES || lock_failed(path, error);
}

void mb_lock_file_release(int file, MbSeries series)
{
    struct flock byte = byte_of(series, F_UNLCK);
    fcntl(file, F_OFD_SETLK, &byte);
}

/* It opens the file anew, so that this process's own locks show like anyone's. */
bool mb_lock_file_test(const MbDatabase *db, const MbSeries *series, bool *locked, GError **error)
{
    g_autofree char *path = mb_database_side_file(db, ".lock");
    *locked = false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || lock_failed(path, error);
    }
    struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct flock bytes = series != NULL ? byte_of(*series, F_WRLCK) : whole_file;
    bool ok = fcntl(file, F_OFD_GETLK, &bytes) == 0 || lock_failed(path, error);
    close(file);
    *locked = bytes.l_type != F_UNLCK;
    return ok;
}
