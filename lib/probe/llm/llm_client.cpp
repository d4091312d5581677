#include "probe/llm/llm_client.hpp"

#include <curl/curl.h>

#include <chrono>
#include <cmath>
#include <memory>
#include <thread>

#include "support/error.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hatmpi {
namespace {

constexpr size_t max_reply_bytes = MiB;
constexpr int max_reply_depth = 32;
constexpr int max_llm_attempts = 4;
constexpr curl_off_t longest_retry_seconds = 60;

struct HttpReply {
  long status = 0;
  curl_off_t retry_seconds = 0;
  std::string body;
};

std::string completions_url(const std::string& given) {
  const size_t query = std::min(given.find('?'), given.size());
  std::string url = given.substr(0, query);
  url.erase(url.find_last_not_of('/') + 1);
  if (!lower(url).starts_with("http://") && !lower(url).starts_with("https://")) {
    throw InputError("--llm is {}; expected a URL such as http://localhost:8080/v1", cite(given));
  }
  if (std::count(url.begin(), url.end(), '/') == 2) url += "/v1";
  if (!url.ends_with("/chat/completions")) url += "/chat/completions";
  return url + given.substr(query);
}

size_t collect_reply(char* data, size_t /*one*/, size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size > max_reply_bytes) return 0;
  body.append(data, size);
  return size;
}

// Redirects are not followed: the text and the key go only where the user said.
HttpReply post_json(const LlmEndpoint& endpoint, const std::string& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (!curl || !headers) throw RunError("libcurl could not start");
  if (!endpoint.key.empty()) {
    curl_slist_append(headers.get(), ("Authorization: Bearer " + endpoint.key).c_str());
  }
  HttpReply reply;
  curl_easy_setopt(curl.get(), CURLOPT_URL, completions_url(endpoint.url).c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, request.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS, std::lround(1000 * endpoint.timeout_seconds));
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect_reply);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.body);
  // The portable package's libcurl does not know where this system keeps its certificates.
  if (const char* certificates = std::getenv("CURL_CA_BUNDLE"))
    curl_easy_setopt(curl.get(), CURLOPT_CAINFO, certificates);
  const CURLcode code = curl_easy_perform(curl.get());
  if (code == CURLE_URL_MALFORMAT) throw InputError("--llm {} is no URL", cite(endpoint.url));
  if (code == CURLE_OPERATION_TIMEDOUT) {
    throw RunError("the LLM endpoint timed out after {:g} s; raise --llm-timeout",
                   endpoint.timeout_seconds);
  }
  if (code == CURLE_WRITE_ERROR) throw RunError("the LLM's reply is over the limit of 1 MiB");
  if (code != CURLE_OK) throw RunError("the LLM endpoint failed: {}", curl_easy_strerror(code));
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &reply.retry_seconds);
  // Some servers repeat a rejected key in their message.
  if (reply.status != 200 && !endpoint.key.empty()) {
    reply.body = replace_all(reply.body, endpoint.key, "[key]");
  }
  return reply;
}

// Not an object when the text is not JSON.
Document parse_reply(const std::string& text) {
  const auto limit_depth = [](int depth, auto, auto&) {
    if (depth > max_reply_depth) throw RunError("the LLM's reply is malformed: nested too deeply");
    return true;
  };
  return Document::parse(text, limit_depth, false);
}

std::string text_at(const Document& document, const char* pointer) {
  const Document::json_pointer path(pointer);
  const bool found = document.is_object() && document.contains(path) && document[path].is_string();
  return found ? document[path].get<std::string>() : "";
}

// Reasoning models take no temperature, and their limit has another name and includes reasoning.
bool drop_refused_parameter(const std::string& complaint, Document& request) {
  if (has_text(complaint, "max_tokens") && request.erase("max_tokens") > 0) {
    request["max_completion_tokens"] = 16000;
    return true;
  }
  return has_text(complaint, "temperature") && request.erase("temperature") > 0;
}

HttpReply post_patiently(const LlmEndpoint& endpoint, Document request) {
  for (int attempt = 1;; ++attempt) {
    HttpReply reply = post_json(endpoint, hatmpi::to_json(request, -1));
    while (reply.status == 400 && drop_refused_parameter(reply.body, request))
      reply = post_json(endpoint, hatmpi::to_json(request, -1));
    if (reply.status == 200) return reply;
    const bool passing = reply.status == 429 || reply.status >= 500;
    if (!passing || attempt == max_llm_attempts || reply.retry_seconds > longest_retry_seconds) {
      const std::string message = text_at(parse_reply(reply.body), "/error/message");
      const bool refused = reply.status == 401 || reply.status == 403;
      throw RunError("the LLM endpoint answered HTTP {}: {}{}", reply.status,
                     cite(message.empty() ? reply.body : message),
                     refused ? "; set HATMPI_LLM_API_KEY" : (passing ? "; try again later" : ""));
    }
    const double seconds =
        std::max(static_cast<double>(reply.retry_seconds), std::ldexp(0.25, attempt - 1));
    log_info(fmt::format("the LLM endpoint answered HTTP {}; trying again in {:g} s", reply.status,
                         seconds));
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }
}

}  // namespace

Document ask_llm(const LlmEndpoint& endpoint, const Document& messages, const Document& schema) {
  if (has_control_character(endpoint.key)) throw InputError("the LLM key must be one line");
  Document request{{"model", endpoint.model}, {"temperature", 0}, {"max_tokens", 1500}};
  request["messages"] = messages;
  request["response_format"] = {
      {"type", "json_schema"},
      {"json_schema", {{"name", "machine"}, {"strict", true}, {"schema", schema}}}};
  const HttpReply reply = post_patiently(endpoint, request);
  const Document envelope = parse_reply(reply.body);
  const std::string content = text_at(envelope, "/choices/0/message/content");
  // Servers that ignore the schema let the model wrap its answer in a code fence.
  const size_t start = std::min(content.find('{'), content.size());
  Document answer = parse_reply(content.substr(start, content.rfind('}') + 1 - start));
  if (answer.is_object()) return answer;
  const std::string ending = text_at(envelope, "/choices/0/finish_reason");
  if (const std::string refusal = text_at(envelope, "/choices/0/message/refusal");
      !refusal.empty() || ending == "content_filter")
    throw RunError("the LLM refused to answer: {}", cite(refusal.empty() ? ending : refusal));
  if (ending == "length") {
    throw RunError("the LLM's reply is cut short; give it less text or a larger context");
  }
  if (!ending.empty() && trim(content).empty())
    throw RunError("the LLM's reply is empty; try again, or another --llm-model");
  throw RunError("the LLM's reply is malformed: {}", cite(content.empty() ? reply.body : content));
}

}  // namespace hatmpi
