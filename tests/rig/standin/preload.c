/* Preloaded into a program, this puts stand-in cameras where Linux has real ones.
 *
 * Video devices and their names are looked for under $STANDIN instead of /. There each device is a plain file, which
 * serves as its buffers, and every V4L2 ioctl is passed to the socket $STANDIN/socket to be answered.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define MOVED(path) moved(path, (char[PATH_MAX]){0})

static const char *moved(const char *path, char *buffer) {
    if (strcmp(path, "/dev") && strncmp(path, "/dev/video", 10) && strncmp(path, "/sys/class/video4linux", 22))
        return path;
    snprintf(buffer, PATH_MAX, "%s%s", getenv("STANDIN"), path);
    return buffer;
}

#define OPEN(name)                                   \
    int name(const char *path, int flags, ...) {     \
        va_list rest;                                \
        va_start(rest, flags);                       \
        mode_t mode = va_arg(rest, mode_t);          \
        va_end(rest);                                \
        return REAL(name)(MOVED(path), flags, mode); \
    }
OPEN(open)
OPEN(open64)

DIR *opendir(const char *path) { return REAL(opendir)(MOVED(path)); }

int stat64(const char *path, struct stat64 *status) { return fstatat64(AT_FDCWD, MOVED(path), status, 0); }

/* What a Python built against a glibc before 2.33 calls instead. */
int __xstat64(int version, const char *path, struct stat64 *status) { return stat64(path, status); }

int ioctl(int device, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct stat status;
    if (_IOC_TYPE(request) != 'V' || fstat(device, &status))
        return REAL(ioctl)(device, request, argument);

    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", getenv("STANDIN"));
    uint64_t asked[] = {status.st_ino, _IOC_NR(request)};
    int error = ENODEV, line = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    struct iovec out[] = {{asked, sizeof asked}, {argument, _IOC_SIZE(request)}};
    struct iovec in[] = {{&error, sizeof error}, out[1]};
    if (!connect(line, (struct sockaddr *)&address, sizeof address) && writev(line, out, 2) > 0)
        while (readv(line, in, 2) < 0 && errno == EINTR) {}
    close(line);
    errno = error;
    return error ? -1 : 0;
}
