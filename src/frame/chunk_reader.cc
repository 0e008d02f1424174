#include "frame/chunk_reader.h"

namespace rowcast {

std::shared_ptr<Chunk> ChunkReader::next() {
  std::shared_ptr<Chunk> chunk = joiner_.next();
  if (chunk || joiner_.ended()) return chunk;
  TextBlock block = first_ ? std::move(*first_) : TextBlock::read(*source_, joiner_.block_size());
  block.frame_ahead(joiner_.framing(), first_.has_value());
  first_.reset();
  joiner_.add(std::move(block));
  chunk = joiner_.next();
  return chunk ? chunk : std::make_shared<Chunk>();
}

}  // namespace rowcast
