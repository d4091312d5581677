#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace worker {

// Ways for a rank to describe the same sequence of numbers.
enum class Typing {
  plain,
  // A whole block is one element.
  wide,
  // Each number is resized to twice its width.
  gaps,
  // A whole block is one element, with gaps inside.
  vector,
  // Each number lies after, or before, the address of its element.
  shifted_up,
  shifted_down,
  // A block is one column of a matrix, resized to the width of a number.
  column,
};

// The number that belongs at an index of a block.
using Contents = std::function<std::uint32_t(int block, int index)>;

// What a buffer holds where nothing has been written.
inline constexpr std::uint32_t untouched_number = 0xA5A5A5A5;

// Blocks of numbers laid out by a datatype. Gaps and margins hold a mark, so that a call which
// writes outside the datatype is found.
class TypedBuffer {
 public:
  // Numbers are `width` bytes wide, 1 or 4.
  TypedBuffer(Typing typing, int blocks, int length, int width);
  ~TypedBuffer();
  TypedBuffer(const TypedBuffer&) = delete;
  TypedBuffer& operator=(const TypedBuffer&) = delete;

  void* data() { return &memory_[margin]; }
  // Per block.
  int count() const { return count_; }
  MPI_Datatype type() const { return type_; }
  // In bytes from data().
  std::ptrdiff_t offset_of(int block, int index) const;

  void fill(const Contents& contents);
  void fill_block(int block, const Contents& contents);
  // Whether the first `length` numbers of every block are these, and no gap or margin has changed.
  // It spoils the buffer.
  bool holds(const Contents& contents, int length);
  bool holds(const Contents& contents) { return holds(contents, length_); }

 private:
  static constexpr std::ptrdiff_t margin = 64;

  Typing typing_;
  int blocks_;
  int length_;
  int width_;
  int count_;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  std::vector<unsigned char> memory_;
};

}  // namespace worker
