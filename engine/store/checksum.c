// A VFS that is the system's own, but for reading and writing.
//
// A page of the database file ends with its number and a hash, in the bytes that SQLite reserves for extensions. They
// are set as the page is written, and compared as it is read.
//
// The log stays as SQLite makes it (sqlite.org/fileformat2.html#the_write_ahead_log). Its frames have checksums, but
// SQLite looks at those only when it recovers. Here each is compared whenever its page is read, by a checkpoint too, so
// a bad page never gets a good hash.
#include "store/checksum.h"

#include "base/bits.h"

#include <endian.h>
#include <pthread.h>
#include <sqlite3.h>
#include <xxhash.h>

enum { LAST_UNCHECKED_FORMAT = 6 }; // a store of a later format is damaged if it has no checksums

// The end of a page. Its size has two bits set, so no single flip in the header's count of it gives 0.
enum { TRAILER = 12, NUMBER_AT = PAGE_SIZE - TRAILER };
enum { HEADER_SIZE = 100, RESERVED_AT = 20, FORMAT_AT = 60 }; // of the database
enum { LOCK_PAGE = (1 << 30) / PAGE_SIZE + 1 };               // SQLite never writes it

// The headers of the log and of a frame, which both end with the salt and the checksum so far. Words are big-endian.
typedef struct {
    uint32_t page, commit, salt[2], sum[2];
} FrameHeader;
enum { LOG_HEADER = 32, FRAME_SIZE = sizeof(FrameHeader) + PAGE_SIZE };
#define NO_FRAME INT64_MAX

// It follows the system's own part of an open file.
typedef struct {
    sqlite3_io_methods methods; // the file points here
    const sqlite3_io_methods *system;
    bool checked, writes; // of a database
    // Of a log, as offsets. A transaction that writes a page twice replaces it in its frame, and from then on leaves
    // the checksums for its commit.
    int64_t newest;   // the frame whose header was written last
    bool page_due;    // and whose page has not been
    int64_t stale;    // the first frame whose page was replaced, or NO_FRAME
    int64_t unsummed; // the first that was added without a checksum, or NO_FRAME
} Shim;

static Shim *shim_of(sqlite3_file *file) {
    return (Shim *)file->pMethods;
}

// A file that ends early has lost something.
static int read_exactly(sqlite3_file *file, void *out, int size, int64_t offset) {
    int status = shim_of(file)->system->xRead(file, out, size, offset);
    return status == SQLITE_IOERR_SHORT_READ ? SQLITE_IOERR_DATA : status;
}

static void make_trailer(const char *page, int64_t offset, char trailer[TRAILER]) {
    uint32_t number = htole32((uint32_t)(offset / PAGE_SIZE + 1));
    uint64_t hash = htole64(XXH3_64bits(page, NUMBER_AT));
    memcpy(trailer, &number, sizeof number);
    memcpy(trailer + sizeof number, &hash, sizeof hash);
}

static int read_page(sqlite3_file *file, char *page, int64_t offset) {
    int status = read_exactly(file, page, PAGE_SIZE, offset);
    if (status != SQLITE_OK) return status;
    char trailer[TRAILER];
    make_trailer(page, offset, trailer);
    return memcmp(trailer, page + NUMBER_AT, TRAILER) == 0 ? SQLITE_OK : SQLITE_IOERR_DATA;
}

// SQLite reads the first page of an empty file. It also reads the place of a page that its transaction has added and
// then moved. Both must give zeros.
static bool is_still_to_be_written(sqlite3_file *file, int64_t offset) {
    sqlite3_int64 size;
    Shim *shim = shim_of(file);
    return (shim->writes || !offset) && shim->system->xFileSize(file, &size) == SQLITE_OK && size <= offset;
}

// SQLite peeks at the header before it has looked for a log, which may hold the good copy of a torn first page. What it
// sees there is only a hint, and it then reads the page whole.
static int read_database(sqlite3_file *file, void *out, int size, sqlite3_int64 offset) {
    Shim *shim = shim_of(file);
    if (!shim->checked || offset + size <= HEADER_SIZE) return shim->system->xRead(file, out, size, offset);
    int within = (int)(offset % PAGE_SIZE);
    if (within + size > PAGE_SIZE) return SQLITE_IOERR_DATA;
    char page[PAGE_SIZE];
    int status = read_page(file, size == PAGE_SIZE ? out : page, offset - within);
    if (size < PAGE_SIZE) memcpy(out, page + within, (size_t)size);
    return status == SQLITE_IOERR_DATA && is_still_to_be_written(file, offset - within) ? SQLITE_IOERR_SHORT_READ
                                                                                        : status;
}

// The bytes are SQLite's own copy of the page, of which it never looks at the end.
static int write_database(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    Shim *shim = shim_of(file);
    char *page = (char *)bytes;
    shim->checked |= !offset && page[RESERVED_AT]; // an older firnfs may have died making this file
    if (shim->checked) {
        if (size != PAGE_SIZE || (!offset && page[RESERVED_AT] != TRAILER)) return SQLITE_IOERR_DATA;
        make_trailer(page, offset, page + NUMBER_AT);
    }
    return shim->system->xWrite(file, page, size, offset);
}

// An empty file is about to get checksums. Any other must say twice that it has none.
static int open_database(sqlite3_file *file) {
    Shim *shim = shim_of(file);
    shim->methods.xRead = read_database;
    shim->methods.xWrite = write_database;
    unsigned char header[HEADER_SIZE];
    int status = shim->system->xRead(file, header, sizeof header, 0);
    uint32_t format;
    memcpy(&format, header + FORMAT_AT, sizeof format);
    shim->checked = status != SQLITE_OK || header[RESERVED_AT] || be32toh(format) > LAST_UNCHECKED_FORMAT;
    return status == SQLITE_IOERR_SHORT_READ ? SQLITE_OK : status;
}

// The log's checksum takes words in the order of the machine that began the log.
static inline void add_to_sum(uint32_t sum[2], const void *bytes, size_t size, bool swapped) {
    uint32_t first = sum[0], second = sum[1];
    for (size_t at = 0; at < size; at += 2 * sizeof(uint32_t)) {
        uint32_t words[2];
        memcpy(words, (const char *)bytes + at, sizeof words);
        first += (swapped ? __builtin_bswap32(words[0]) : words[0]) + second;
        second += (swapped ? __builtin_bswap32(words[1]) : words[1]) + first;
    }
    sum[0] = first;
    sum[1] = second;
}

// The header with the salt and the checksum that it should have.
static inline FrameHeader summed(const FrameHeader *before, FrameHeader header, const void *page, bool swapped) {
    uint32_t sum[2] = {be32toh(before->sum[0]), be32toh(before->sum[1])};
    add_to_sum(sum, &header, offsetof(FrameHeader, salt), swapped);
    add_to_sum(sum, page, PAGE_SIZE, swapped);
    return (FrameHeader){
        header.page, header.commit, {before->salt[0], before->salt[1]}, {htobe32(sum[0]), htobe32(sum[1])}};
}

static inline bool adds_up(const FrameHeader *before, const FrameHeader *header, const void *page, bool swapped) {
    FrameHeader right = summed(before, *header, page, swapped);
    return memcmp(&right, header, sizeof right) == 0;
}

static bool lacks_sum(const FrameHeader *header) {
    return header->page && !(header->salt[0] | header->salt[1] | header->sum[0] | header->sum[1]);
}

static int read_frame(sqlite3_file *file, int64_t frame, FrameHeader *before, FrameHeader *header, void *page) {
    int64_t previous = frame == LOG_HEADER ? LOG_HEADER - (int64_t)sizeof *before : frame - FRAME_SIZE;
    int status = read_exactly(file, before, sizeof *before, previous);
    if (status == SQLITE_OK) status = read_exactly(file, header, sizeof *header, frame);
    return status == SQLITE_OK ? read_exactly(file, page, PAGE_SIZE, frame + (int64_t)sizeof *header) : status;
}

// A commit makes the missing checksums from the first replaced frame on, and starts by reading the one before that. But
// SQLite 3.40, for one, does not notice when a rollback to a savepoint has undone that frame. Those that were added
// between the savepoint and there would stay without, and recovery would drop the commit. So they get theirs here.
static int sum_skipped_frames(sqlite3_file *file, int64_t last, uint32_t sum[2]) {
    Shim *shim = shim_of(file);
    uint32_t magic; // its lowest bit is set for big-endian words
    int status = read_exactly(file, &magic, sizeof magic, 0);
    bool swapped = (be32toh(magic) & 1) != (BYTE_ORDER == BIG_ENDIAN);
    FrameHeader before, header = {0};
    char page[PAGE_SIZE];
    for (int64_t frame = shim->unsummed; status == SQLITE_OK && frame <= last; frame += FRAME_SIZE) {
        status = read_frame(file, frame, &before, &header, page);
        if (status != SQLITE_OK) break;
        header = summed(&before, header, page, swapped);
        status = shim->system->xWrite(file, &header, sizeof header, frame);
    }
    memcpy(sum, header.sum, sizeof header.sum);
    shim->unsummed = NO_FRAME;
    return status;
}

static int read_log(sqlite3_file *file, void *out, int size, sqlite3_int64 offset) {
    Shim *shim = shim_of(file);
    FrameHeader before, header;
    if (size == sizeof header.sum && offset > shim->unsummed)
        return sum_skipped_frames(file, MIN(offset, shim->newest), out);
    int64_t frame = offset - (int64_t)sizeof header;
    if (size != PAGE_SIZE || frame >= MIN(shim->stale, shim->unsummed))
        return shim->system->xRead(file, out, size, offset);
    int status = read_frame(file, frame, &before, &header, out);
    if (status != SQLITE_OK) return status;
    return adds_up(&before, &header, out, false) || adds_up(&before, &header, out, true) ? SQLITE_OK
                                                                                         : SQLITE_IOERR_DATA;
}

static void note_header(Shim *shim, const void *bytes, int64_t frame) {
    FrameHeader header;
    memcpy(&header, bytes, sizeof header);
    if (frame <= shim->stale) shim->stale = NO_FRAME;
    if (frame <= shim->unsummed) shim->unsummed = lacks_sum(&header) ? frame : NO_FRAME;
    shim->newest = frame;
}

static int write_log(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    Shim *shim = shim_of(file);
    int64_t frame = offset - (int64_t)sizeof(FrameHeader);
    if (size == PAGE_SIZE && !(shim->page_due && frame == shim->newest)) shim->stale = MIN(shim->stale, frame);
    shim->page_due = size == sizeof(FrameHeader);
    if (shim->page_due) note_header(shim, bytes, offset);
    return shim->system->xWrite(file, bytes, size, offset);
}

static size_t shim_offset(const sqlite3_vfs *system) {
    return ((size_t)system->szOsFile + _Alignof(Shim) - 1) / _Alignof(Shim) * _Alignof(Shim);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *opened) {
    sqlite3_vfs *system = vfs->pAppData;
    int status = system->xOpen(system, name, file, flags, opened);
    if (status != SQLITE_OK || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL))) return status;
    Shim *shim = (Shim *)((char *)file + shim_offset(system));
    *shim = (Shim){*file->pMethods, file->pMethods, .writes = flags & SQLITE_OPEN_READWRITE, .stale = NO_FRAME,
                   .unsummed = NO_FRAME};
    shim->methods.iVersion = MIN(shim->methods.iVersion, 2); // the third maps pages into memory, unread
    file->pMethods = &shim->methods;
    if (flags & SQLITE_OPEN_MAIN_DB) return open_database(file);
    shim->methods.xRead = read_log;
    shim->methods.xWrite = write_log;
    return SQLITE_OK;
}

static void wrap(sqlite3_vfs *vfs, const char *name, const char *system_name, bool is_default) {
    sqlite3_vfs *system = sqlite3_vfs_find(system_name);
    *vfs = *system;
    vfs->zName = name;
    vfs->szOsFile = (int)(shim_offset(system) + sizeof(Shim));
    vfs->pAppData = system;
    vfs->xOpen = open_file;
    sqlite3_vfs_register(vfs, is_default);
}

static void register_once(void) {
    static sqlite3_vfs locked, unlocked;
    wrap(&locked, "checked", "unix", true);
    wrap(&unlocked, UNLOCKED_VFS, "unix-none", false);
}

void checksum_register(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_once);
}

static sqlite3_file *file_of(sqlite3 *db, int which) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", which, (void *)&file);
    return file;
}

void checksum_reserve(sqlite3 *db) {
    sqlite3_file_control(db, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){TRAILER});
}

static void add_logged_pages(sqlite3 *db, Bits pages, int64_t count) {
    sqlite3_file *log = file_of(db, SQLITE_FCNTL_JOURNAL_POINTER);
    FrameHeader start, header;
    if (!log || !log->pMethods) return;
    if (log->pMethods->xRead(log, &start, sizeof start, LOG_HEADER - sizeof start) != SQLITE_OK) return;
    for (int64_t at = LOG_HEADER; log->pMethods->xRead(log, &header, sizeof header, at) == SQLITE_OK; at += FRAME_SIZE)
        if (be32toh(header.page) <= count && memcmp(header.salt, start.salt, sizeof start.salt) == 0)
            bits_add(pages, be32toh(header.page));
}

// The file's copy of a page that the log has too may be torn or missing, and a checkpoint may be writing it. The
// transaction keeps a checkpoint from any other page.
IdList checksum_find_bad_pages(sqlite3 *db, int64_t count, Arena *arena) {
    IdList bad = {0};
    sqlite3_file *file = file_of(db, SQLITE_FCNTL_FILE_POINTER);
    if (!shim_of(file)->checked) return bad;
    CLEANUP(bits_free) Bits logged = bits_new(count);
    add_logged_pages(db, logged, count);
    char page[PAGE_SIZE];
    for (int64_t number = 1; number <= count; number++) {
        if (number == LOCK_PAGE || bits_have(logged, number)) continue;
        if (read_page(file, page, (number - 1) * PAGE_SIZE) != SQLITE_OK) PUSH(arena, bad, number);
    }
    return bad;
}
