// The files' records in file order, with no index.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "frame/seam_joiner.h"
#include "scan/file_set.h"
#include "scan/pipeline.h"

namespace rowcast {

/// A place in a list of files. Offset 0 means the file's first record, whatever its real offset.
struct FilePosition {
  uint64_t file = 0;
  TextPosition text;
};

/// Tasks open the files, and read and frame their blocks, all in parallel. Text that cannot seek is
/// read by one task after another, and only its framing is parallel.
class StreamedPieces : public PieceSource {
 public:
  /// `row` is the number of the record at `start`. Up to `inflated_ahead` bytes of compressed
  /// files are inflated before their turn.
  StreamedPieces(FileSet& files, FileVersions versions, FilePosition start, uint64_t row,
                 size_t inflated_ahead);

  std::optional<Piece> take(Executor& executor) override;
  void load_ahead(Executor& executor) override;
  [[nodiscard]] bool ended() const override {
    return open_.empty() && next_.file >= versions_.size();
  }
  [[nodiscard]] std::optional<size_t> current_file() const override {
    return next_.file - open_.size();
  }
  /// A failure in one of these files ends that file, and is not thrown.
  void abandon_on_failure(std::set<size_t> files) { abandoned_ = std::move(files); }

 private:
  struct PendingText {
    TaskGroup framing;
    TextBlock text;
  };

  struct File {
    /// The task that opens the file, and then each read if it cannot seek. While one runs, it owns
    /// `opened` and `incoming`.
    TaskGroup reading;
    OpenFile opened;
    std::optional<TextBlock> incoming;
    TextPosition start;

    std::optional<SeamJoiner> joiner;  ///< Set once the file is open.
    std::deque<PendingText> blocks;  ///< In file order. The first `framed` have had a task started.
    size_t framed = 0;
    size_t unframed_bytes = 0;
    uint64_t next_offset = 0;
    bool head_is_joined = false;
    bool paused = false;
    bool has_last_block = false;  ///< The last block is in `blocks`, or has been joined.
  };

  std::optional<Piece> take_from_first();
  /// Drops the first file after a failure. Returns false while it has unfinished tasks.
  bool drop_first();
  void open_ahead(Executor& executor);
  void request_heads();
  void open(File& file, FilePosition at);
  /// Collects the result of the `reading` task. Returns false if that is unfinished or has failed.
  bool collect(File& file);
  void read_stream(File& file, bool is_first, Executor& executor);
  /// Starts tasks to frame blocks. Returns whether every block of the file has had one.
  bool frame_blocks(File& file, Executor& executor);

  FileSet& files_;
  FileVersions versions_;
  FilePosition next_;
  uint64_t row_;
  size_t inflated_ahead_;
  std::shared_ptr<ReadAhead> read_ahead_ = make_read_ahead();
  /// Readers for the files from `next_` on. Null for a file whose head was not requested.
  std::deque<std::shared_ptr<RangeReader>> requested_;
  std::deque<File> open_;
  size_t fully_framed_ = 0;      ///< The files at the front of `open_` that need no more tasks.
  size_t blocks_in_flight_ = 0;  ///< Blocks that have had a task started, and are not yet joined.
  bool opens_many_ = false;
  std::set<size_t> abandoned_;
  bool first_has_failed_ = false;
};

}  // namespace rowcast
