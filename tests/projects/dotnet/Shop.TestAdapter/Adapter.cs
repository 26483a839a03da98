// The test frameworks come only from NuGet. This adapter stands in for them, and leaves the filter to
// the SDK. Each public method is a test that returns its line of the trace.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Id = "executor://shop";

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
    public void Cancel() { }

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink)
    {
        foreach (var test in Tests(sources)) sink.SendTestCase(test);
    }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var filter = context.GetTestCaseFilter(["FullyQualifiedName"], _ => TestCaseProperties.FullyQualifiedName);
        foreach (var test in Tests(sources).Where(test => filter?.MatchTestCase(test, _ => test.FullyQualifiedName) ?? true))
        {
            var line = (string)((MethodInfo)test.LocalExtensionData).Invoke(null, []);
            File.AppendAllLines(Environment.GetEnvironmentVariable("TRACE"), [line]);
            var outcome = line == "fails" ? TestOutcome.Failed : TestOutcome.Passed;
            handle.RecordResult(new(test) { Outcome = outcome, Duration = TimeSpan.FromMilliseconds(5) });
        }
    }

    static IEnumerable<TestCase> Tests(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).GetExportedTypes()
        from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
        let arguments = method.GetCustomAttribute<System.ComponentModel.DescriptionAttribute>()?.Description
        select new TestCase($"{type.FullName}.{method.Name}{arguments}", new Uri(Id), source) { LocalExtensionData = method };
}
