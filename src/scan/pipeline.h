// Turns pieces of text into jobs. Jobs are made in order, run in parallel and delivered in order,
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

/// Gives records in order. Its methods are serial (see Executor), and leave reading and framing to
/// tasks.
class PieceSource {
 public:
  virtual ~PieceSource() = default;
  /// Returns nullopt at the end, or if the next piece is not loaded yet. It then starts loading it.
  virtual std::optional<Piece> take(Executor& executor) = 0;
  /// Starts loading what will be taken later, as far as its memory allows.
  virtual void load_ahead(Executor& executor) = 0;
  [[nodiscard]] virtual bool ended() const = 0;
  /// The file in which `take` threw, if this source reads the files in order.
  [[nodiscard]] virtual std::optional<size_t> current_file() const { return std::nullopt; }
};

/// The unit that a pipeline delivers, once all of its tasks have run.
class Job {
 public:
  virtual ~Job() = default;

  size_t bytes = 0;  ///< The size of the text and values that it holds.
  TaskGroup tasks;
};

class Pipeline;

/// Groups pieces into jobs, and starts their tasks. Its methods are serial.
class JobMaker {
 public:
  virtual ~JobMaker() = default;
  /// Takes some records from the front of `piece`, at least one if it has any.
  virtual void add(Piece& piece, Pipeline& pipeline) = 0;
  /// Called after the last piece.
  virtual void finish(Pipeline& pipeline) = 0;
  /// Called instead of `finish` if the source fails. A job that it closes precedes the error.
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

  /// Returns null after the last job. A failure is thrown once the jobs before it are delivered.
  std::unique_ptr<Job> next();
  /// The next job if it is finished and has not failed, and else null.
  std::unique_ptr<Job> next_if_ready();
  /// The file in which the source failed, if it is known. Call it after `next` has thrown.
  std::optional<size_t> failed_file();

  // The JobMaker calls these, and has one job open at a time. `hold` adds to that job's `bytes`.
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
  size_t queue_scale_;  ///< How many threads' worth of jobs may be in flight.
  std::vector<std::unique_ptr<Engine>> engines_;  ///< One for each lane.

  std::optional<Piece> piece_;
  std::deque<std::unique_ptr<Job>> jobs_;
  bool has_open_job_ = false;
  size_t bytes_ = 0;
  bool has_delivered_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;  ///< Thrown after the closed jobs are delivered.
  Executor executor_;
};

}  // namespace rowcast
