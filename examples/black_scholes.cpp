// Prices a book of European options, then finds each one's volatility back from its price.
#include "common/program.hpp"
#include "common/random.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>

namespace {

using ferry::index_t;

struct option {
  double spot, strike, years, volatility;
};

double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::numbers::sqrt2); }

double call_price(const option& o, double rate) {
  const double spread = o.volatility * std::sqrt(o.years);
  const double d1 = (std::log(o.spot / o.strike) + rate * o.years) / spread + spread / 2;
  return o.spot * normal_cdf(d1) - o.strike * std::exp(-rate * o.years) * normal_cdf(d1 - spread);
}

/// By bisection, since the price rises with the volatility.
double implied_volatility(option o, double rate, double price) {
  double low = 0.01, high = 2;
  while (high - low > 1e-7) {
    o.volatility = (low + high) / 2;
    if (call_price(o, rate) < price)
      low = o.volatility;
    else
      high = o.volatility;
  }
  return o.volatility;
}

void price_book(int count, double rate) {
  const auto book = ferry::generate(count, [](index_t i) {
    if (i == 0) return option{100, 100, 1, 0.2};
    const auto between = [i](double low, double high, int stream) {
      return low + (high - low) * example::uniform(i, stream);
    };
    return option{between(90, 110, 0), between(80, 120, 1), between(0.5, 3, 2), between(0.15, 0.6, 3)};
  });

  const ferry::array<double> price(count), implied(count);
  const double pricing = example::milliseconds(
      [&] { ferry::for_each(count, [=](index_t i) { price[i] = call_price(book[i], rate); }); });
  const double solving = example::milliseconds([&] {
    ferry::for_each(count, [=](index_t i) { implied[i] = implied_volatility(book[i], rate, price[i]); });
  });

  std::puts("    spot   strike    years  volatility     call   implied");
  for (int i = 0; i < std::min(count, 5); ++i) {
    const option o = book[i];
    std::printf("%8.2f %8.2f %8.2f %11.4f %8.4f %9.4f\n", o.spot, o.strike, o.years, o.volatility, price[i],
                implied[i]);
  }
  const double value = ferry::sum(count, [=](index_t i) { return price[i]; });
  const double worst = ferry::reduce(
      count, 0.0, [](double a, double b) { return std::max(a, b); },
      [=](index_t i) { return std::abs(implied[i] - book[i].volatility); });
  std::printf("%d options are worth %.2f. The worst implied volatility is off by %.6f.\n", count, value,
              worst);
  std::printf("Pricing took %.0f ms and solving %.0f ms, with compilation.\n", pricing, solving);
}

} // namespace

int main(int argc, char** argv) {
  int count = 1000000;
  double rate = 0.05;
  example::program program("Prices random call options, and solves for their implied volatilities.");
  program.option("--options", count, 1, 100000000, "How many options");
  program.option("--rate", rate, -0.1, 0.2, "The yearly risk-free rate");
  return program.run(argc, argv, [&] { price_book(count, rate); });
}
