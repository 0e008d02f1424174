#include "scan/chosen_pieces.h"

#include <algorithm>

namespace rowcast {

ChosenPieces::ChosenPieces(const FileSet& files, std::unique_ptr<PieceSource> source, uint64_t row,
                           uint64_t kept_before)
    : files_(files),
      source_(std::move(source)),
      row_(row),
      left_(files.has_ruled_out_all() ? 0 : files.options().rows.choice.limit.value_or(UINT64_MAX)),
      has_kept_(kept_before != 0),
      has_dropped_(files.has_ruled_out()) {
  left_ -= std::min(left_, kept_before);
}

void ChosenPieces::drop_records(Piece& piece, Lane& lane) const {
  // Nothing else uses the chunk yet, so it is safe to change.
  auto& chunk = const_cast<Chunk&>(*piece.chunk);
  files_.judge()->judge(lane.engine, chunk, *chunk.files[0].file, lane.verdicts);
  const Verdicts& verdicts = lane.verdicts;
  std::string_view* const text = &chunk.records.text[chunk.first];
  uint64_t* const lines = &chunk.records.lines[chunk.first];
  size_t kept = 0;
  for (size_t i = 0; i < verdicts.is_kept.size(); kept += verdicts.is_kept[i++])
    std::tie(text[kept], lines[kept]) = std::pair(text[i], lines[i]);
  chunk.records.resize(chunk.first + kept);
  chunk.has_unreadable = std::ranges::count(verdicts.is_unreadable, 1) != 0;
}

void ChosenPieces::start_judging(Executor& executor) {
  lanes_.resize(executor.lanes());
  const size_t most = executor.has_workers() ? 2 * executor.threads() : 1;
  while (left_ != 0 && !failure_ && judging_.size() < most) {
    std::optional<Piece> piece;
    try {
      piece = source_->take(executor);
    } catch (const std::runtime_error&) {
      failure_ = std::current_exception();
    }
    if (!piece) return;
    Judging& judging = judging_.emplace_back();
    judging.piece = std::move(*piece);
    if (files_.judge() == nullptr || judging.piece.count == 0) continue;
    executor.start(judging.task, Priority::decode, [this, &judging](size_t lane) {
      if (!lanes_[lane]) lanes_[lane] = std::make_unique<Lane>();
      drop_records(judging.piece, *lanes_[lane]);
    });
  }
}

void ChosenPieces::load_ahead(Executor& executor) {
  start_judging(executor);
  if (left_ != 0 && !failure_) source_->load_ahead(executor);
}

std::optional<Piece> ChosenPieces::take(Executor& executor) {
  start_judging(executor);
  if (left_ == 0) return std::nullopt;
  if (judging_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    if (source_->ended() && has_dropped_ && !has_kept_ && !files_.options().may_keep_nothing)
      throw_nothing_kept(files_.options().rows.choice);
    return std::nullopt;
  }
  if (!judging_[0].task.done()) return std::nullopt;
  judging_[0].task.rethrow();
  Piece piece = std::move(judging_[0].piece);
  judging_.pop_front();
  has_dropped_ |= piece.chunk->count() != piece.count;
  piece.count = std::min<uint64_t>(piece.chunk->count(), left_);
  has_kept_ |= piece.count != 0;
  left_ -= piece.count;
  piece.row = std::exchange(row_, row_ + piece.count);
  return piece;
}

}  // namespace rowcast
