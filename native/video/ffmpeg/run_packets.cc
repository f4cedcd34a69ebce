#include "video/ffmpeg/run_packets.h"

namespace headrace::video::ffmpeg {

// In an irregular stream the next packet may hold the rest of a picture.
RunPackets::RunPackets(const Job& job, const Run& run)
    : packets_(job.table.packets),
      first_(run.first_packet),
      last_(std::min(run.last_packet + !job.table.info.regular, static_cast<int32_t>(packets_.size()) - 1)),
      may_be_packed_(!job.table.info.regular && job.table.info.codec == Codec::kMpeg4),
      demuxer_(std::in_place, job.source) {
  if (first_ == 0) return;
  if (demuxer_->seek(packets_[first_])) {
    number_ = first_;
  } else {
    demuxer_.emplace(job.source);
  }
}

AVPacket* RunPackets::next() {
  while (number_ <= last_) {
    AVPacket* packet = demuxer_->next();
    if (!packet) break;
    const int32_t number = number_++, rank = packets_[number].rank;
    // In an open group, pictures that are shown before the key frame refer to ones that this run never had.
    const bool leads = first_ > 0 && rank >= 0 && rank < packets_[first_].rank;
    if (number < first_ || (leads && !may_be_packed_)) continue;
    packet->pts = leads ? -1 : rank;
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    return packet;
  }
  return nullptr;
}

}  // namespace headrace::video::ffmpeg
