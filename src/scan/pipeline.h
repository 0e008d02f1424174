// From pieces of text to finished jobs: made in order, run in parallel, and handed over in order,
// in bounded memory.
#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/executor.h"
#include "decode/engine.h"
#include "frame/chunk.h"

namespace rowcast {

/// Gives records in order. Its methods are serial, and leave reading and framing to tasks.
class PieceSource {
 public:
  virtual ~PieceSource() = default;
  /// Nothing if the next piece is not loaded yet, which it then sees to, or if there is none.
  virtual std::optional<Piece> take(Executor& executor) = 0;
  /// Starts loading what will be taken later, as far as its memory allows.
  virtual void load_ahead(Executor& executor) = 0;
  [[nodiscard]] virtual bool ended() const = 0;
  /// Once `take` has thrown: the file that it was in, if it goes through them in order.
  [[nodiscard]] virtual std::optional<size_t> current_file() const { return std::nullopt; }
};

/// What is handed over at once, when all of its tasks have run.
class Job {
 public:
  virtual ~Job() = default;

  size_t bytes = 0;  ///< Of the text and values that it holds.
  TaskGroup tasks;
};

class Pipeline;

/// Its methods are serial too.
class JobMaker {
 public:
  virtual ~JobMaker() = default;
  /// Takes some records from the front of `piece`, at least one if it has any.
  virtual void add(Piece& piece, Pipeline& pipeline) = 0;
  /// After the last piece.
  virtual void finish(Pipeline& pipeline) = 0;
  /// In place of `finish`, if the source has failed. A job that it closes comes before the failure.
  virtual void cut_short(Pipeline& /*pipeline*/) {}
  /// Whether it has no use for more pieces.
  [[nodiscard]] virtual bool is_done() const { return false; }
};

class Pipeline {
 public:
  Pipeline(PieceSource& source, JobMaker& maker, size_t threads);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { executor_.stop(); }

  /// Null after the last. What a task or the source threw is thrown in its place in the order.
  std::unique_ptr<Job> next();
  /// The next job if it is finished and has not failed, and else null.
  std::unique_ptr<Job> next_if_ready();
  /// Once `next` has thrown.
  std::optional<size_t> failed_file();

  // For the maker, which has one job open at a time.
  void open(std::unique_ptr<Job> job);
  void hold(size_t bytes);
  void start(std::function<void(Engine&)> task);
  void close() { has_open_job_ = false; }

 private:
  void advance();
  [[nodiscard]] size_t closed_jobs() const { return jobs_.size() - (has_open_job_ ? 1 : 0); }
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool is_half_full() const;
  [[nodiscard]] bool has_finished_job() const;

  PieceSource& source_;
  JobMaker& maker_;
  size_t queues_;  ///< How many threads' worth of jobs may be in flight.
  std::vector<std::unique_ptr<Engine>> engines_;  ///< For each lane.

  std::optional<Piece> piece_;
  std::deque<std::unique_ptr<Job>> jobs_;
  bool has_open_job_ = false;
  size_t bytes_ = 0;
  bool has_delivered_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;  ///< It follows the closed jobs.
  Executor executor_;
};

}  // namespace rowcast
