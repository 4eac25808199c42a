// Renames between a table's row files and an ordinary file, which is how editors, sed -i, rsync and DuckDB save.
#include "engine.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PIECE = 1 << 17 };

static bool feed(FirnWriter *writer, const FirnFile *file, const FirnCall *call) {
    SCOPED_BUFFER(piece);
    char *bytes = buffer_reserve(&piece, PIECE);
    ssize_t size;
    for (off_t offset = 0; (size = pread(firn_file_descriptor(file), bytes, PIECE, offset)) > 0; offset += size)
        TRY(firn_write(writer, bytes, (size_t)size, call->waiter, call->error));
    if (size == 0) return firn_writer_end(writer, FIRN_COMMIT, call->waiter, call->error);
    error_from_errno(call->error, "read the file");
    return firn_writer_fail(writer, false, call->error);
}

bool firn_move_to_rows(const FirnCall *file, const FirnCall *rows, FirnOpenWriter *open) {
    FirnFile *source = firn_open_staged(file, O_RDONLY);
    FirnWriter *writer = source ? open(rows) : NULL;
    if (writer && open == firn_write_replace) firn_writer_replace(writer, true);
    bool ok = writer && feed(writer, source, rows);
    if (writer) firn_writer_close(writer);
    if (source) firn_file_close(source);
    return ok && firn_remove_staged(file, false);
}

static bool drain(FirnReader *reader, FirnFile *file, const FirnCall *call) {
    SCOPED_BUFFER(piece);
    for (size_t offset = 0;; offset += piece.size, piece.size = 0) {
        TRY(firn_read(reader, offset, PIECE, &piece, call->waiter, call->error));
        if (!piece.size) return firn_file_end(file, FIRN_COMMIT, call->error);
        TRY(firn_file_write(file, piece.data, piece.size, (int64_t)offset, call->error));
    }
}

bool firn_copy_from_rows(const FirnCall *rows, const FirnCall *file) {
    FirnReader *reader = firn_read_rows(rows);
    FirnFile *copy = reader ? firn_open_staged(file, O_WRONLY | O_CREAT | O_TRUNC) : NULL;
    bool ok = copy && drain(reader, copy, rows);
    if (copy) firn_file_close(copy);
    if (reader) firn_reader_close(reader);
    return ok;
}
