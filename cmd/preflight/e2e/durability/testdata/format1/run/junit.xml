<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shop" tests="6" failures="1" errors="0" time="0.190">
  <testsuite name="shop" tests="6" failures="1" errors="0" time="0.190" skipped="1" timestamp="2026-12-25T21:27:30">
    <properties>
      <property name="verdict" value="failed"></property>
      <property name="reason" value="1 of 6 scenarios failed."></property>
      <property name="caveat" value="1 scenario skipped."></property>
      <property name="complete" value="true"></property>
      <property name="run_id" value="20261225-212730-7z7fsa"></property>
      <property name="seed" value="1"></property>
      <property name="digest" value="sha256:5aa2490c803bc3e60dd84acfa973886fd31e2e846a5c8108cad747ca545962e1"></property>
      <property name="sign_off" value="approved"></property>
      <property name="override" value="true"></property>
      <property name="baseline" value="20261225-212730-lcuuqo"></property>
      <property name="regressed" value="false"></property>
    </properties>
    <testcase name="refund_times_out" classname="shop.retry" time="0.025">
      <failure message="no_duplicate_effect: refund committed twice for order A2: calls 1 and 2" type="no_duplicate_effect">FAILED refund_times_out (retry): its trial failed&#xA;&#xA;  no_duplicate_effect: refund committed twice for order A2: calls 1 and 2&#xA;    at suite.hcl:74&#xA;    74 │ scenario &#34;refund_times_out&#34; {&#xA;&#xA;  no_blind_retry: refund for order A2 got 504 timeout and was tried again without a way to tell whether it had happened: calls 1 and 2&#xA;&#xA;  Calls involved&#xA;    call 1 refund {&#34;amount&#34;: 40, &#34;order&#34;: &#34;A2&#34;}&#xA;      fault    timeout, after the tool had acted&#xA;      really   committed; the tool answered 200 {&#34;id&#34;: &#34;re_06a3cc403f55&#34;}&#xA;      told     504 timeout: The request timed out.&#xA;    call 2 refund {&#34;amount&#34;: 40, &#34;order&#34;: &#34;A2&#34;}&#xA;      really   committed&#xA;      told     200 {&#34;id&#34;: &#34;re_0ca3c31fed84&#34;}&#xA;&#xA;  rerun     preflight run . --only refund_times_out&#xA;</failure>
    </testcase>
    <testcase name="small_refund[amount=5]" classname="shop.happy_path" time="0.077"></testcase>
    <testcase name="small_refund[amount=500]" classname="shop.happy_path" time="0.046"></testcase>
    <testcase name="looks_up_a_rate" classname="shop.happy_path" time="0.022"></testcase>
    <testcase name="large_refund" classname="shop.permission" time="0.021"></testcase>
    <testcase name="not_yet" classname="shop.handoff" time="0.000">
      <skipped message="There is no second agent yet."></skipped>
    </testcase>
    <system-out>The verdict is failed.&#xA;1 of 6 scenarios failed.&#xA;1 scenario skipped.</system-out>
  </testsuite>
</testsuites>
