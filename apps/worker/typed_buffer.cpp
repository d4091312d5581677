#include "typed_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace worker {
namespace {

constexpr unsigned char untouched_mark = untouched_number & 0xFFU;
// In numbers.
constexpr int type_shift = 3;

MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent) {
  MPI_Datatype result = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(type, 0, extent, &result);
  MPI_Type_free(&type);
  return result;
}

MPI_Datatype derived_type(Typing typing, MPI_Datatype number, MPI_Aint width, int blocks,
                          int length) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (typing == Typing::wide || typing == Typing::gaps) {
    MPI_Type_contiguous(typing == Typing::wide ? length : 1, number, &type);
    return typing == Typing::wide ? type : resized(type, 2 * width);
  }
  if (typing == Typing::vector || typing == Typing::column) {
    MPI_Type_vector(length, 1, typing == Typing::vector ? 2 : blocks, number, &type);
    return resized(type, typing == Typing::vector ? 2 * width * length : width);
  }
  const int displacement = typing == Typing::shifted_up ? type_shift : -type_shift;
  MPI_Type_create_indexed_block(1, 1, &displacement, number, &type);
  return type;
}

}  // namespace

TypedBuffer::TypedBuffer(Typing typing, int blocks, int length, int width)
    : typing_(typing), blocks_(blocks), length_(length), width_(width), count_(length) {
  const bool has_gaps = typing == Typing::gaps || typing == Typing::vector;
  memory_.assign(2 * margin + size_t{has_gaps ? 2U : 1U} * blocks * length * width, untouched_mark);
  type_ = width == 1 ? MPI_UINT8_T : MPI_UINT32_T;
  if (typing == Typing::plain) return;
  if (typing == Typing::wide || typing == Typing::vector || typing == Typing::column)
    count_ = std::min(length, 1);
  type_ = derived_type(typing, type_, width, blocks, length);
  MPI_Type_commit(&type_);
}

TypedBuffer::~TypedBuffer() {
  if (typing_ != Typing::plain) MPI_Type_free(&type_);
}

std::ptrdiff_t TypedBuffer::offset_of(int block, int index) const {
  const std::ptrdiff_t packed = std::ptrdiff_t{block} * length_ + index;
  switch (typing_) {
    case Typing::gaps:
    case Typing::vector:
      return 2 * packed * width_;
    case Typing::shifted_up:
      return (packed + type_shift) * width_;
    case Typing::shifted_down:
      return (packed - type_shift) * width_;
    case Typing::column:
      return (std::ptrdiff_t{index} * blocks_ + block) * width_;
    case Typing::plain:
    case Typing::wide:
      break;
  }
  return packed * width_;
}

void TypedBuffer::fill_block(int block, const Contents& contents) {
  for (int index = 0; index < length_; ++index) {
    const std::uint32_t number = contents(block, index);
    std::memcpy(&memory_[margin + offset_of(block, index)], &number, width_);
  }
}

void TypedBuffer::fill(const Contents& contents) {
  for (int block = 0; block < blocks_; ++block) fill_block(block, contents);
}

bool TypedBuffer::holds(const Contents& contents, int length) {
  for (int block = 0; block < blocks_; ++block) {
    for (int index = 0; index < length_; ++index) {
      unsigned char* place = &memory_[margin + offset_of(block, index)];
      const std::uint32_t number = index < length ? contents(block, index) : 0;
      if (index < length && std::memcmp(place, &number, width_) != 0) return false;
      std::memset(place, untouched_mark, width_);
    }
  }
  return std::all_of(memory_.begin(), memory_.end(),
                     [](unsigned char byte) { return byte == untouched_mark; });
}

}  // namespace worker
